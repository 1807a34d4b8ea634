"""Arrow to NumPy and back. pyarrow's own conversions import pandas, which doubles start-up."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Array, Bools, Ints


class _Compute:
    """`pyarrow.compute`, imported on first use: a plain Parquet run needs none of it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("pyarrow.compute"), name)


pc = _Compute()


def chunks_of(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    chunks = column.chunks if isinstance(column, pa.ChunkedArray) else [column]
    return [chunk for chunk in chunks if len(chunk)]


def in_one_piece(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    chunks = chunks_of(column) or [pa.nulls(0, column.type)]
    return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)


def to_numpy(column: pa.Array | pa.ChunkedArray, missing: float | None = None) -> Array:
    """Numbers, booleans or timestamps' counts; a read-only view where no copy is needed.

    Nulls become `missing`, and NaN makes floats of integers. Without it they hold anything.
    """
    pieces = [_values(chunk) for chunk in chunks_of(column)] or [np.empty(0, _dtype(column.type))]
    values = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    if missing is not None and column.null_count:
        return np.where(nulls_of(column), missing, values)
    return values


def nulls_of(column: pa.Array | pa.ChunkedArray) -> Bools:
    pieces = [
        ~_bits(chunk, 0)
        if 0 < chunk.null_count < len(chunk)
        else np.full(len(chunk), chunk.null_count > 0)
        for chunk in chunks_of(column)
    ]
    return np.concatenate(pieces) if pieces else np.zeros(0, bool)


def from_numpy(values: Array, missing: Bools | None = None) -> pa.Array:
    """A one-dimensional array as Arrow, null where `missing`. Objects must be text or None."""
    if values.dtype.kind in "OUT":
        texts = text_array(values.tolist())
        return texts if missing is None else with_nulls(texts, missing)
    kind = pa.from_numpy_dtype(values.dtype)
    if values.dtype.kind == "M":
        missing = np.isnat(values) if missing is None else missing | np.isnat(values)
        values = values.view(np.int64)
    data = _packed(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    valid = None if missing is None or not missing.any() else _packed(~missing)
    return pa.Array.from_buffers(kind, len(values), [valid, data])


def text_array(texts: Iterable[str | None]) -> pa.StringArray:
    cells = list(texts)
    encoded = [(cell or "").encode(errors="backslashreplace") for cell in cells]
    offsets = np.zeros(len(cells) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(cells)), out=offsets[1:])
    valid = _packed(np.array([cell is not None for cell in cells])) if None in cells else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def decoded(codes: Ints, values: Iterable[str | None]) -> pa.StringArray:
    """Each row's text, from codes into a few values."""
    return text_array(values).take(from_numpy(codes))


def with_nulls(column: pa.Array | pa.ChunkedArray, missing: Bools) -> Any:
    if not missing.any():
        return column
    return column.take(from_numpy(np.arange(len(column)), missing))


def text_bytes(chunk: pa.StringArray) -> tuple[Ints, Array]:
    """Where each cell starts and the last one ends, and the bytes that these point into."""
    _, offsets, data = chunk.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(chunk) + 1, chunk.offset * 4)
    return bounds, np.frombuffer(data or b"", np.uint8)


def holds_byte(column: pa.Array | pa.ChunkedArray, byte: str) -> bool:
    """Whether any cell of a text column holds this ASCII character."""
    pieces = map(text_bytes, chunks_of(column))
    return any((data[bounds[0] : bounds[-1]] == ord(byte)).any() for bounds, data in pieces)


def matching(column: pa.Array | pa.ChunkedArray, pattern: str) -> Bools:
    """The cells of a text column that are this regular expression from end to end."""
    return to_numpy(pc.match_substring_regex(column, f"^(?:{pattern})$"), False)


def _dtype(kind: pa.DataType) -> np.dtype[Any]:
    if pa.types.is_boolean(kind):
        return np.dtype(bool)
    floating, unsigned = pa.types.is_floating(kind), pa.types.is_unsigned_integer(kind)
    return np.dtype(f"{'f' if floating else 'u' if unsigned else 'i'}{kind.bit_width // 8}")


def _values(chunk: pa.Array) -> Array:
    if pa.types.is_boolean(chunk.type):
        return _bits(chunk, 1)
    dtype = _dtype(chunk.type)
    values = np.frombuffer(chunk.buffers()[1], dtype, len(chunk), chunk.offset * dtype.itemsize)
    values.flags.writeable = False
    return values


def _bits(chunk: pa.Array, buffer: int) -> Bools:
    first, skipped = divmod(chunk.offset, 8)
    packed = np.frombuffer(chunk.buffers()[buffer], np.uint8)[first:]
    return np.unpackbits(packed, count=skipped + len(chunk), bitorder="little")[skipped:].view(bool)


def _packed(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
