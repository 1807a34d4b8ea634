"""Where a table's rows came from, and what the rest of their column says about them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Any, TypeVar

import pyarrow as pa

Clue = TypeVar("Clue", bound=Hashable)

_SURVEYING = Lock()


@dataclass(frozen=True, slots=True)
class Span:
    """Rows that were decoded together, before any were filtered out."""

    file: int
    rows: int
    #: Names the place of a row, counted from the start of the span.
    locate: Callable[[int], str]


@dataclass(slots=True)
class Origin:
    """What all the parts of one table share."""

    name: str
    files: Sequence[str]
    #: For each file, the decimal mark that its first rows show, if any.
    decimal_marks: Sequence[str | None]
    #: Every stretch of a column, unfiltered, each with the number of its file.
    scan: Callable[[str], Iterable[tuple[int, pa.ChunkedArray]]]
    #: Whether the user gave that mark.
    decimal_given: bool = False
    #: Columns that were saved as categories, each with the type of its values.
    categorical: Mapping[str, pa.DataType] = field(default_factory=dict)
    textual: frozenset[str] = frozenset()
    date_format: str | None = None
    #: Filled as columns are read as numbers: the value in each that may mean missing.
    gap_codes: dict[str, float] = field(default_factory=dict)
    _surveys: dict[Hashable, list[set[Any]]] = field(default_factory=dict, init=False)

    def survey(self, column: str, look: Callable[[pa.ChunkedArray], set[Clue]]) -> list[set[Clue]]:
        """What `look` finds in the whole column, file by file.

        A part that is unclear on its own asks this, so that it reads as the whole table would.
        """
        with _SURVEYING:
            if (column, look) not in self._surveys:
                found: list[set[Clue]] = [set() for _ in self.files]
                for file, cells in self.scan(column):
                    found[file] |= look(cells)
                self._surveys[column, look] = found
            return self._surveys[column, look]


class BadCell(Exception):
    """A cell that cannot be read. Its table adds the place and the column."""

    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = int(row), problem


def quoted_cell(cells: pa.Array | pa.ChunkedArray, row: int) -> str:
    text = str(cells[int(row)].as_py())
    return repr(text if len(text) <= 60 else text[:57] + "...")
