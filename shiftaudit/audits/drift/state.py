"""The file that carries a monitor from one run to the next.

It is JSON, with rows as Arrow and numbers as little-endian float64 inside it. Every later
release must open version 1, so a change to these records or to how a batch is summarised
needs a new version number and a reader for the old one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shiftaudit.results.scores import Key, Scale, Scored, Worst
from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.files import write_atomically

FORMAT = "shiftaudit drift state"
VERSION = 1
AFRESH = "To start afresh, give --state a new file name."


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """All that the monitors and the report need of a batch."""

    #: Four rows with an entry for each stream: value, rows, row variance, and natural value.
    inputs: bytes
    p_values: bytes
    new_categories: dict[str, list[str]]
    #: For each group: the metric, its effective rows and its standard error. Empty with no labels.
    performance: bytes = b""
    scored: Scored | None = None
    worst: Worst | None = None


class Piece(msgspec.Struct, frozen=True, array_like=True):
    """The rows of a batch that came in one run."""

    rows: int
    digest: int


class Seen(msgspec.Struct, frozen=True, kw_only=True):
    """A batch that has been fed."""

    label: str
    pieces: list[Piece]
    labelled: int = 0
    label_digest: int = 0
    #: Its few smallest row hashes, by which it is known again when late rows are mixed in.
    witnesses: bytes = b""
    #: None for a batch of the reference.
    summary: Summary | None = None

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)


class Scoring(msgspec.Struct, frozen=True, kw_only=True):
    """What the summaries' performance entries stand for."""

    primary: str
    scales: dict[str, Scale]
    keys: list[Key | None]


class Header(msgspec.Struct, frozen=True, kw_only=True):
    format: str
    version: int


class State(Header, frozen=True, kw_only=True):
    #: The options that shaped the summaries, which later runs must repeat.
    settings: dict[str, Any] = {}
    #: Each feature's kind, once the reference is complete.
    features: dict[str, str] | None = None
    #: What the summaries' entries stand for, as a check.
    streams: list[str] = []
    scoring: Scoring | None = None
    batches: list[Seen] = []
    #: The reference's rows, from which each run rebuilds its scales and any built-in model.
    reference_rows: bytes = b""
    reference_sizes: list[int] = []
    #: Of a reference that is a table of its own; None if it is the first batches.
    reference_digest: int | None = None
    #: The last batch's rows, as more of it may come.
    last_rows: bytes = b""
    last_hashes: bytes = b""
    last_time: float | None = None


EMPTY = State(format=FORMAT, version=VERSION)


def packed(values: Floats) -> bytes:
    return values.astype("<f8").tobytes()


def unpacked(parts: list[bytes], *shape: int) -> Floats:
    """One array of this shape from each part, stacked. An empty part is all NaN."""
    nothing = packed(np.full(shape, np.nan))
    joined = b"".join(part or nothing for part in parts)
    if len(joined) != len(parts) * len(nothing):
        raise InputError(f"The state's batches do not fit its reference. {AFRESH}")
    return np.frombuffer(joined, "<f8").reshape(len(parts), *shape)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep other runs out. The system frees the lock however this process ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(f"{Path(path).resolve()}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is using the state {path}. Try again when it has finished."
        ) from None
    except OSError as error:
        raise InputError(f"Cannot lock the state {path}: {error.strerror or error}.") from error
    try:
        yield
    finally:
        lock.release()


def load_state(path: str) -> State:
    try:
        content = Path(path).read_bytes()
    except FileNotFoundError:
        return EMPTY
    except OSError as error:
        raise InputError(f"Cannot read the state {path}: {error.strerror or error}.") from error
    try:
        header = msgspec.json.decode(content, type=Header)
        if header.format == FORMAT and header.version > VERSION:
            raise InputError(
                f"{path} is a drift state of version {header.version}, and this shiftaudit reads "
                f"up to version {VERSION}. Upgrade shiftaudit."
            )
        if header.format == FORMAT:
            return msgspec.json.decode(content, type=State)
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass
    raise InputError(f"{path} is not a drift state, or is damaged. It was left as it is. {AFRESH}")


def save_state(path: str, state: State) -> None:
    write_atomically(path, msgspec.json.encode(state) + b"\n")
