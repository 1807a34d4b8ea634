"""Columns of any Arrow type as a few plain ones, and as codes into their distinct texts."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Array, Bools, Ints
from shiftaudit.tables.arrays import (
    chunks_of,
    from_numpy,
    in_one_piece,
    nulls_of,
    pc,
    text_array,
    text_bytes,
    to_numpy,
    with_nulls,
)

#: Integers that span less than this are coded by subtraction, with no hashing.
_SMALL_SPAN = 2**20


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_dictionary(kind))


def is_time(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def is_list(kind: pa.DataType) -> bool:
    lists = pa.ListType, pa.LargeListType, pa.FixedSizeListType
    return isinstance(kind, (*lists, pa.ListViewType, pa.LargeListViewType))


def plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values as numbers, booleans, times, lists, text or a dictionary of text."""
    kind = column.type
    if kind in (pa.string(), pa.bool_()) or is_time(kind):
        return column
    if isinstance(kind, pa.BaseExtensionType):
        return plain(pa.chunked_array([c.storage for c in column.chunks], kind.storage_type))
    if pa.types.is_run_end_encoded(kind):
        return plain(pc.run_end_decode(column))
    if pa.types.is_dictionary(kind):
        if kind == pa.dictionary(pa.int32(), pa.string()):
            return column
        chunks = [
            pa.DictionaryArray.from_arrays(
                chunk.indices.cast(pa.int32()),
                in_one_piece(as_text(plain(pa.chunked_array([chunk.dictionary])))),
            )
            for chunk in column.chunks
        ]
        return pa.chunked_array(chunks, pa.dictionary(pa.int32(), pa.string()))
    if pa.types.is_float16(kind):
        return column.cast(pa.float32())
    if pa.types.is_duration(kind):
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[kind.unit]
        return pa.chunked_array([from_numpy(to_numpy(column, np.nan) / per_second)])
    if is_list(kind):
        # Fails for lists of lists, which nothing can use.
        pa.nulls(1, kind.value_type).cast(pa.string())
        if not isinstance(kind, pa.ListViewType | pa.LargeListViewType):
            return column
        return pa.chunked_array([_list_of_view(in_one_piece(column))])
    if is_number(kind):
        return column
    texts = column.cast(pa.string())
    if pa.types.is_decimal(kind):
        # As text, a decimal is rounded correctly on its way to a float and a long ID stays exact.
        return pc.replace_substring_regex(texts, r"(\.\d*[1-9])0+$", r"\1")
    return texts


def as_text(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A plain column as text, with times as a person would write them and lists as `[1, 2]`."""
    if column.type == pa.string():
        return column
    if is_list(column.type):
        opening, closing, comma, nothing = text_array(["[", "]", ", ", ""])
        items = pc.binary_join(column.cast(pa.list_(pa.string())), comma)
        return pc.binary_join_element_wise(opening, items, closing, nothing)
    if pa.types.is_floating(column.type):
        column = with_nulls(column, np.isnan(to_numpy(column)))
    texts = column.cast(pa.string())
    if pa.types.is_timestamp(column.type):
        return pc.replace_substring_regex(texts, r" 00:00:00(\.0+)?$|\.0+(Z|[+-]\d+)?$", r"\2")
    return texts


def trimmed(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text without the spaces round it, and null where nothing is left."""
    if all(map(_is_tidy, chunks_of(texts))):
        return texts
    texts = pc.utf8_trim_whitespace(texts)
    return with_nulls(texts, to_numpy(pc.binary_length(texts), 1) == 0)


def joined(columns: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Plain columns end to end. Where their types differ, text holds them all exactly."""
    kinds = {column.type for column in columns if column.null_count < len(column)}
    kind = next(iter(kinds), columns[0].type) if len(kinds) < 2 else pa.string()
    if len(kinds) > 1 and all(is_number(k) and k != pa.float32() for k in kinds):
        with suppress(pa.ArrowInvalid):
            wide = pa.int64() if all(map(pa.types.is_integer, kinds)) else pa.float64()
            return joined([c.cast(wide) if c.type in kinds else c for c in columns])
    chunks = []
    for column in columns:
        if column.type != kind and column.null_count == len(column):
            chunks.append(pa.nulls(len(column), kind))
        else:
            chunks += (column if column.type == kind else as_text(column)).chunks
    return pa.chunked_array(chunks, kind)


def contiguous(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Numbers in one piece, so that NumPy needs no copy of its own beside them."""
    if column.num_chunks < 2 or not is_number(column.type):
        return column
    # The pool would keep the pieces of the columns before this one.
    if column.nbytes > 2**23:
        pa.default_memory_pool().release_unused()
    return pa.chunked_array([in_one_piece(column)])


def encode(column: pa.ChunkedArray) -> tuple[Ints, pa.StringArray]:
    """Codes into the distinct trimmed texts that occur, of which one is null if any is missing."""
    if column.null_count == len(column):
        return np.zeros(len(column), np.int32), pa.nulls(min(len(column), 1), pa.string())
    codes, texts = _by_subtraction(column) or _by_hashing(column)
    if column.null_count:
        codes = np.where(nulls_of(column), np.int32(len(texts)), codes)
        texts = pa.concat_arrays([texts, pa.nulls(1, pa.string())])
    occurs = _occurring(codes, len(texts))
    if not occurs.all():
        codes = (np.cumsum(occurs, dtype=np.int32) - 1).take(codes)
        texts = _selected(texts, occurs)
    tidy = trimmed(texts)
    if texts.null_count > 1 or (tidy is not texts and not tidy.equals(texts)):
        merged = pc.dictionary_encode(tidy, null_encoding="encode")
        return to_numpy(merged.indices).take(codes), merged.dictionary
    return codes, texts


def _list_of_view(views: pa.Array) -> pa.Array:
    offsets = np.append(0, np.cumsum(to_numpy(pc.list_value_length(views), 0)))
    gaps = from_numpy(nulls_of(views))
    return pa.LargeListArray.from_arrays(from_numpy(offsets), views.flatten(), mask=gaps)


def _by_subtraction(column: pa.ChunkedArray) -> tuple[Ints, pa.StringArray] | None:
    if pa.types.is_boolean(column.type):
        return to_numpy(column).astype(np.int32), text_array(["false", "true"])
    if column.type == pa.string():
        characters = _single_characters(column)
        if characters is None:
            return None
        low, high = int(characters.min()), int(characters.max())
        codes = np.subtract(characters, low, dtype=np.int32)
        return codes, text_array(map(chr, range(low, high + 1)))
    if not is_number(column.type):
        return None
    pieces = [to_numpy(chunk, 0) for chunk in chunks_of(column)]
    low = np.min([piece.min() for piece in pieces]).item()
    high = np.max([piece.max() for piece in pieces]).item()
    if not (high - low < min(_SMALL_SPAN, len(column) + 256) and abs(low) < 2**30):
        return None
    codes, start = np.empty(len(column), np.int32), 0
    for piece in pieces:
        whole = codes[start : start + len(piece)]
        whole[:] = piece
        if piece.dtype.kind == "f" and not (whole == piece).all():
            return None
        start += len(piece)
    if low:
        codes -= int(low)
    values = np.arange(int(low), int(high) + 1)
    few = len(values) < 10_000
    return codes, text_array(map(str, values.tolist())) if few else as_text(from_numpy(values))


def _single_characters(column: pa.ChunkedArray) -> Array | None:
    """The bytes of a column such as 0/1 labels, where every cell is one."""
    pieces = []
    for bounds, data in map(text_bytes, chunks_of(column)):
        if bounds[-1] - bounds[0] != len(bounds) - 1 or (bounds[1:] == bounds[:-1]).any():
            return None
        pieces.append(data[bounds[0] : bounds[-1]])
    return np.concatenate(pieces)


def _by_hashing(column: pa.ChunkedArray) -> tuple[Ints, pa.StringArray]:
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode()
    elif any(chunk.dictionary.null_count for chunk in column.chunks):
        column = as_text(column).dictionary_encode()
    else:
        column = column.unify_dictionaries()
    chunks = chunks_of(column)
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in chunks]))
    return codes, as_text(chunks[-1].dictionary)


def _occurring(codes: Ints, count: int) -> Bools:
    occurs = np.zeros(count, bool)
    # Most columns show all their values in a small sample.
    occurs[codes[:: max(1, len(codes) // (50 * count + 1000))]] = True
    if not occurs.all():
        occurs[codes] = True
    return occurs


def _selected(texts: pa.StringArray, keep: Bools) -> pa.StringArray:
    if len(texts) > 10_000:
        return texts.filter(from_numpy(keep))
    return text_array(text for text, kept in zip(texts.to_pylist(), keep, strict=True) if kept)


def _is_tidy(chunk: pa.StringArray) -> bool:
    """Whether every cell starts and ends with a visible ASCII character."""
    bounds, data = text_bytes(chunk)
    filled = bounds[1:] > bounds[:-1]
    if np.count_nonzero(filled | nulls_of(chunk)) < len(chunk):
        return False
    edges = data.take(np.concatenate([bounds[:-1][filled], bounds[1:][filled] - 1]))
    return bool((edges.view(np.int8) > ord(" ")).all())
