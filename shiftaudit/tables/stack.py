"""Tables that were read apart, one after the other, so that their values are coded alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np
import pyarrow as pa

from shiftaudit.tables.cells import joined
from shiftaudit.tables.table import Table


def stack_tables(tables: Sequence[Table]) -> Table:
    """A column that one table lacks is missing in its rows. Rows keep their files and lines."""
    origins = [table.origin for table in tables]
    first_files = [0, *accumulate(len(origin.files) for origin in origins)]
    spans, places, start = [], [], 0
    for table, first_file in zip(tables, first_files, strict=False):
        spans += [replace(span, file=span.file + first_file) for span in table.spans]
        places.append(start + (np.arange(table.rows) if table.places is None else table.places))
        start += sum(span.rows for span in table.spans)
    origin = replace(
        origins[0],
        name=" and ".join(origin.name for origin in origins),
        files=[file for origin in origins for file in origin.files],
        decimal_marks=[mark for origin in origins for mark in origin.decimal_marks],
        scan=partial(_scan, tables, first_files),
        categorical={n: kind for origin in origins for n, kind in origin.categorical.items()},
        textual=frozenset().union(*(origin.textual for origin in origins)),
    )
    names = dict.fromkeys(name for table in tables for name in table.names)
    columns = {name: joined([_column(table, name) for table in tables]) for name in names}
    return Table(origin, columns, spans, np.concatenate(places), sum(t.filtered for t in tables))


def _column(table: Table, name: str) -> pa.ChunkedArray:
    if name in table.columns:
        return table.columns[name]
    return pa.chunked_array([pa.nulls(table.rows, pa.string())])


def _scan(
    tables: Sequence[Table], first_files: Sequence[int], column: str
) -> Iterator[tuple[int, pa.ChunkedArray]]:
    for table, first_file in zip(tables, first_files, strict=False):
        if column in table.columns:
            yield from ((first_file + file, cells) for file, cells in table.origin.scan(column))
