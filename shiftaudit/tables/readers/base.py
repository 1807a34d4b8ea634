"""What every reader provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.limits import MAX_COLUMNS

#: Rows in a part: enough to hide the cost of a call, and few enough to stay in cache.
PART_ROWS = 2**18


@dataclass(frozen=True, slots=True)
class Block:
    """Decoded rows: the columns that were asked for, in that order."""

    columns: Sequence[pa.ChunkedArray]
    rows: int
    locate: Callable[[int], str]


@dataclass(frozen=True, slots=True)
class Pending:
    """A block that is yet to be decoded, which may happen on another thread or machine."""

    load: Callable[[], Block]
    #: Its size as a share of a full part. Small ones are decoded together.
    share: float


class Reader(ABC):
    #: The decimal mark that the first rows show, if they show one.
    decimal_mark: str | None = None
    #: Columns that were saved as categories, each with the type of its values.
    categorical: Mapping[int, pa.DataType] = {}
    #: Equal for two readers that give the same blocks.
    identity: Hashable = None
    #: Whether one column costs less to read than all of them.
    columnar = True

    def __init__(self, name: str, header: Sequence[str], notes: Sequence[str] = ()) -> None:
        check_width(name, len(header))
        self.name = name
        #: Complete once the rows have been read.
        self.notes = list(notes)
        #: A name may occur twice.
        self.header = [text.strip() or f"column {n}" for n, text in enumerate(header, 1)]

    @abstractmethod
    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        """These columns of every row, in order. Blocks end where they do whatever the columns."""


def check_width(name: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save it with fewer, or keep an embedding in one list column."
        )


def locate_row(name: str, start: int, row: int) -> str:
    return f"{name}, row {start + row + 1}"


@contextmanager
def decoding(name: str, form: str) -> Iterator[None]:
    """Turn a library's complaint about a file into one that the user can act on."""
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise damaged(name, form, error) from None


def damaged(name: str, form: str, error: Exception) -> InputError:
    cause = "".join(filter(str.isprintable, str(error).partition("\n")[0]))[:200].rstrip(".")
    return InputError(
        f"Cannot read {name} as {form}: it may be cut short or damaged ({cause}). "
        "Save or copy it again."
    )
