"""A table's rows with per-row results beside them."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Array
from shiftaudit.tables.arrays import from_numpy
from shiftaudit.tables.table import Table


def with_columns(table: Table, added: Mapping[str, Array]) -> pa.Table:
    """A column of the table's own that has one of the new names becomes `input_NAME`."""

    def renamed(name: str) -> str:
        return renamed(f"input_{name}") if name in (*added, *table.names) else name

    names = [renamed(name) if name in added else name for name in table.names]
    results = (from_numpy(np.ascontiguousarray(values)) for values in added.values())
    return pa.Table.from_arrays([*map(table.arrow, table.names), *results], [*names, *added])
