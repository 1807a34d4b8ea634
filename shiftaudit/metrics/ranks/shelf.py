"""Columns that are read again later, and wait in a temporary file if there are many of them."""

import tempfile
import weakref
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from io import FileIO
from threading import Lock
from typing import Any, Protocol

import numpy as np

from shiftaudit.runtime.arrays import Array

#: What one shelf holds in memory before it turns to its file.
_BYTES_IN_MEMORY = 2**24
_ROWS_AT_A_TIME = 2**18


class Column(Protocol):
    """An array, or something that gives a stretch of one when asked."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice, /) -> Array: ...


@dataclass(frozen=True, slots=True)
class Recoded:
    """A column of codes, each of which stands for its entry in `table`."""

    codes: Column
    table: Array

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> Array:
        return self.table.take(self.codes[rows])


class Shelf:
    """Its file has no name, so nothing is left behind however the run ends."""

    def __init__(self) -> None:
        self._bytes, self._lock = 0, Lock()

    def put(self, column: Column) -> Column:
        kind = column[:0].dtype
        with self._lock:
            start = self._bytes
            self._bytes = end = start + len(column) * kind.itemsize
        if end > _BYTES_IN_MEMORY:
            # Where the disk is full or read-only, memory will have to do.
            with suppress(OSError):
                for row in range(0, len(column), _ROWS_AT_A_TIME):
                    self._write(start + row * kind.itemsize, column[row : row + _ROWS_AT_A_TIME])
                return _Shelved(self, start, len(column), kind)
        return column[:]

    def _write(self, start: int, values: Array) -> None:
        with self._lock:
            self._file.seek(start)
            if self._file.write(np.ascontiguousarray(values).data) != values.nbytes:
                raise OSError("the disk is full")

    def read(self, start: int, values: Array) -> Array:
        """Fills `values` from this byte on."""
        with self._lock:
            self._file.seek(start)
            if self._file.readinto(values.data) != values.nbytes:
                raise AssertionError("a temporary file was cut short")
        return values

    @cached_property
    def _file(self) -> FileIO:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


@dataclass(frozen=True, slots=True)
class _Shelved:
    shelf: Shelf
    start: int
    size: int
    kind: np.dtype[Any]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, rows: slice) -> Array:
        first, stop, _ = rows.indices(self.size)
        values = np.empty(stop - first, self.kind)
        return self.shelf.read(self.start + first * self.kind.itemsize, values)


def narrowed(codes: Array) -> Array:
    """In as few bytes as will hold them."""
    return codes.astype(np.min_scalar_type(int(codes.max(initial=0))), copy=False)
