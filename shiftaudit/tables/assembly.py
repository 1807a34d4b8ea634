"""From decoded blocks to a table: joined end to end, then filtered by `--where`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa

from shiftaudit.tables.cells import joined
from shiftaudit.tables.filtering import rows_meeting
from shiftaudit.tables.marks import Marks
from shiftaudit.tables.members import Member
from shiftaudit.tables.origins import Origin, Span
from shiftaudit.tables.readers.base import Block, Pending
from shiftaudit.tables.table import Table
from shiftaudit.tables.where import Condition

Columns = dict[str, pa.ChunkedArray]


@dataclass(frozen=True, slots=True)
class Assembly:
    origin: Origin
    #: The wanted columns, and those that only --where reads.
    needed: Sequence[str]
    wanted: Sequence[str]
    conditions: Sequence[Condition]

    def load(self, run: list[tuple[int, Pending]]) -> Table:
        return self.table(*self.joined(load_run(run)))

    def joined(self, blocks: list[tuple[int, Block]]) -> tuple[Columns, list[Span]]:
        if not blocks:
            return {}, []
        columns = {
            name: joined([block.columns[index] for _, block in blocks])
            for index, name in enumerate(self.needed)
        }
        return columns, [Span(file, block.rows, block.locate) for file, block in blocks]

    def table(self, columns: Columns, spans: list[Span]) -> Table:
        table = Table(self.origin, {name: columns[name] for name in self.wanted}, spans)
        if not self.conditions:
            return table
        kept = np.flatnonzero(rows_meeting(replace(table, columns=columns), self.conditions))
        return replace(table.take(kept), filtered=table.rows - len(kept))


def load_run(run: list[tuple[int, Pending]]) -> list[tuple[int, Block]]:
    return [(file, pending.load()) for file, pending in run]


def scan_files(
    members: Sequence[Member], marks: Marks, column: str
) -> Iterator[tuple[int, pa.ChunkedArray]]:
    for file, member in enumerate(members):
        for pending in member.blocks([column], marks):
            yield file, pending.load().columns[0]


def scan_loaded(
    columns: Columns, spans: Sequence[Span], column: str
) -> Iterator[tuple[int, pa.ChunkedArray]]:
    for span, end in zip(spans, accumulate(span.rows for span in spans), strict=True):
        yield span.file, columns[column][end - span.rows : end]
