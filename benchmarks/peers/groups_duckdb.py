"""The least that any tool must do: count the right predictions in each group."""

import sys

import duckdb

QUERY = f"""
select "group", count(*), count_if(y_true = y_pred) from read_parquet('{sys.argv[1]}') group by 1
"""
print(duckdb.sql(QUERY).fetchall())
