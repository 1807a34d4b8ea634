"""Per-row output, as CSV or Parquet."""

from pathlib import Path

import pyarrow as pa

from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.files import atomic_writer
from shiftaudit.tables.cells import as_text, is_list, is_time, plain


def check_rows_path(path: str | Path) -> None:
    """Refuse a name that `write_rows` would, before the work is done."""
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise InputError(
            f"--write-rows takes a name ending in .csv or .parquet, not {str(path)!r}."
        )


def write_rows(rows: pa.Table, path: str | Path) -> None:
    """Write the whole file or none of it. Cells are written as they are, with text in quotes."""
    check_rows_path(path)
    with atomic_writer(path) as stream:
        if Path(path).suffix.lower() == ".parquet":
            from pyarrow import parquet

            parquet.write_table(rows, stream)
        else:
            from pyarrow import csv

            columns = list(map(_flat, rows.column_names, rows.columns))
            csv.write_csv(pa.Table.from_arrays(columns, rows.column_names), stream)


def _flat(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        column = plain(column)
    except pa.ArrowException:
        raise InputError(f"CSV cannot hold column {name!r}. Write the rows as Parquet.") from None
    return as_text(column) if is_list(column.type) or is_time(column.type) else column
