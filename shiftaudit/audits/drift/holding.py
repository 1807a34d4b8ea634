"""Rows as a state keeps and recognises them, whatever format they came in."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import pyarrow as pa

from shiftaudit.audits.drift.state import AFRESH
from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.arrays import Array
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.arrays import decoded, from_numpy
from shiftaudit.tables.source import open_source
from shiftaudit.tables.table import Table

_EXACT_INTEGERS = 2**53


def stored_rows(table: Table) -> bytes:
    """The rows with numbers and times parsed, so that they read back without any option."""
    rows = pa.Table.from_arrays([_typed(table, name) for name in table.names], list(table.names))
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema, options=_compressed()) as writer:
        writer.write_table(rows)
    return bytes(sink.getvalue())


def _compressed() -> pa.ipc.IpcWriteOptions:
    return pa.ipc.IpcWriteOptions(compression="zstd")


def _typed(table: Table, column: str) -> pa.Array | pa.ChunkedArray:
    values = table.arrow(column)
    if not pa.types.is_string(values.type):
        return values
    if table.kind(column) == "number":
        numbers = table.numbers(column)
        if not (np.abs(numbers) >= _EXACT_INTEGERS).any():
            return from_numpy(numbers, np.isnan(numbers))
    categories = table.categories(column)
    return decoded(categories.codes, categories.values)


def restored_rows(content: bytes) -> Table:
    try:
        rows = pa.ipc.open_stream(content).read_all()
        rows.validate(full=True)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The rows in the state are damaged. {AFRESH}") from error
    return open_source(ReadOptions(), [rows]).read()


def row_hashes(table: Table, columns: Sequence[str]) -> Array:
    """A 64-bit hash of each row's cells. A missing cell adds nothing, like an absent column."""
    total = np.zeros(table.rows, np.uint64)
    for column in columns:
        kind = table.kind(column)
        if kind in ("number", "list"):
            values = table.matrix(column) if kind == "list" else table.numbers(column)[:, None]
            cells = np.where(np.isnan(values), np.uint64(0), scrambled(_bits(values)))
        else:
            categories = table.categories(column)
            marks = [0 if text is None else crc32(text.encode()) + 1 for text in categories.values]
            cells = np.array(marks, np.uint64)[categories.codes, None]
        places = np.arange(cells.shape[1], dtype=np.uint64) + np.uint64(crc32(column.encode()))
        total += (cells * (scrambled(places) | np.uint64(1))).sum(axis=1, dtype=np.uint64)
    return np.where(total == 0, total, scrambled(total))


def _bits(values: Array) -> Array:
    return np.asarray(values.astype(np.float64) + 0.0).view(np.uint64)


def scrambled(values: Array) -> Array:
    """The SplitMix64 mixing function."""
    mixed = values + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(mixed ^ (mixed >> np.uint64(31)))


def digest(hashes: Array) -> int:
    """The same for the same rows in any order, and the sum of the digests of their parts."""
    return int(hashes.sum(dtype=np.uint64))
