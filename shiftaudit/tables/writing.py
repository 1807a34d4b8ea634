"""Per-row output, as CSV or Parquet."""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Array
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.files import atomic_writer
from shiftaudit.tables.arrays import from_numpy
from shiftaudit.tables.cells import as_text, is_list, is_time, plain
from shiftaudit.tables.table import Table


def with_columns(
    table: Table, added: Mapping[str, Array | pa.Array], displaced: Collection[str] = ()
) -> pa.Table:
    """The table and results. Its `displaced` columns, and namesakes, become `input_NAME`."""

    def renamed(name: str) -> str:
        return renamed(f"input_{name}") if name in added or name in table.names else name

    names = [renamed(name) if name in added or name in displaced else name for name in table.names]
    results = (
        from_numpy(np.ascontiguousarray(values)) if isinstance(values, np.ndarray) else values
        for values in added.values()
    )
    return pa.Table.from_arrays([*map(table.arrow, table.names), *results], [*names, *added])


def check_rows_path(path: str | Path) -> None:
    """Refuse a name that `write_rows` would, before the work is done."""
    if Path(path).suffix.lower() not in (".csv", ".parquet"):
        raise InputError(
            f"Rows are written to a name ending in .csv or .parquet, not {str(path)!r}."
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
