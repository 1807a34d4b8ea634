"""Tables that are already in memory: Arrow, pandas, Polars, a mapping of columns."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa

from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.arrays import text_array
from shiftaudit.tables.readers.base import PART_ROWS, Block, Pending, Reader, locate_row


class ArrowReader(Reader):
    decimal_mark = "."

    def __init__(self, name: str, table: pa.Table) -> None:
        self._table = flattened(table)
        super().__init__(name, self._table.column_names)
        self.categorical = dictionaries_in(self._table.schema)

    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        return sliced(self.name, [self._table.column(i) for i in indices], self._table.num_rows)


class FrameReader(Reader):
    """Converts only the columns that are asked for, so an odd one elsewhere does no harm."""

    decimal_mark = "."

    def __init__(self, name: str, frame: Any) -> None:
        levels = [level for level in frame.index.names if level not in (None, *frame.columns)]
        self._frame = frame.reset_index(levels) if levels else frame
        super().__init__(name, [str(column) for column in self._frame.columns])
        self.categorical = {
            index: _converted(kind.categories).type
            for index, kind in enumerate(self._frame.dtypes)
            if kind.name == "category"
        }

    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        columns = [_converted(self._frame.iloc[:, index]) for index in indices]
        return sliced(self.name, columns, len(self._frame))


def memory_reader(name: str, data: Any) -> Reader:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        return FrameReader(name, data)
    if isinstance(data, pa.Table):
        return ArrowReader(name, data)
    try:
        if isinstance(data, Mapping):
            columns = [_converted(values) for values in data.values()]
            return ArrowReader(name, pa.Table.from_arrays(columns, [str(key) for key in data]))
        if hasattr(data, "__arrow_c_stream__"):
            return ArrowReader(name, pa.RecordBatchReader.from_stream(data).read_all())
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"Cannot read {name} as a table: {error}.") from None
    raise InputError(
        f"A table is a path, a pandas or Polars DataFrame, an Arrow table or a dict of columns, "
        f"not {type(data).__name__}."
    )


def flattened(table: pa.Table) -> pa.Table:
    """Nested fields as columns with dotted names."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table


def dictionaries_in(fields: Iterable[pa.Field]) -> dict[int, pa.DataType]:
    kinds = enumerate(field.type for field in fields)
    return {index: kind.value_type for index, kind in kinds if pa.types.is_dictionary(kind)}


def sliced(name: str, columns: Sequence[pa.ChunkedArray], rows: int) -> Iterator[Pending]:
    for start in range(0, rows, PART_ROWS):
        count = min(PART_ROWS, rows - start)
        pieces = [column.slice(start, count) for column in columns]
        yield Pending(
            partial(Block, pieces, count, partial(locate_row, name, start)), count / PART_ROWS
        )


def _converted(values: Iterable[object]) -> pa.ChunkedArray:
    if getattr(values, "ndim", 1) == 2:
        values = list(values)
    try:
        column = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        column = None
    if column is None or _is_pandas_type(column.type):
        from pandas import Series

        # Mixed objects, intervals and periods are read as they print.
        series = Series(values).astype(object)
        gaps = series.isna()
        column = text_array(None if gap else str(v) for v, gap in zip(series, gaps, strict=True))
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _is_pandas_type(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return str(getattr(kind, "extension_name", "")).startswith("pandas.")
