"""Columns of text as numbers, under whichever decimal mark the column shows."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Bools, Floats
from shiftaudit.tables.arrays import (
    from_numpy,
    holds_byte,
    in_one_piece,
    matching,
    nulls_of,
    pc,
    to_numpy,
    with_nulls,
)
from shiftaudit.tables.cells import as_text, is_list, is_text, trimmed
from shiftaudit.tables.numerals import GAPS, INFINITY, MISSING_NUMBER, NUMBER, marks_of
from shiftaudit.tables.origins import BadCell, quoted_cell

_ANY_NUMBER = f"{NUMBER['.']}|{NUMBER[',']}|{INFINITY}"
#: One mark with three digits after it: a decimal mark, or one between thousands.
_TWO_WAYS = "[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}"


def parse_numbers(texts: pa.ChunkedArray, shown: Callable[[], set[str]]) -> Floats:
    """`shown` gives the decimal marks in the whole column, and is asked only in doubt."""
    values = cast_numbers(texts)
    if values is None:
        texts = trimmed(texts)
        values = cast_numbers(texts)
    if values is not None and (_plainly_points(texts) or "," not in shown()):
        return values
    missing = missing_numbers(texts)
    texts = with_nulls(texts, missing)
    commas = matching(texts, NUMBER[","]) & ~matching(texts, NUMBER["."])
    words = ~(missing | matching(texts, _ANY_NUMBER))
    if words.any():
        raise stray_word(texts, int(words.argmax()))
    unclear = matching(texts, _TWO_WAYS)
    if unclear.any():
        marks = shown()
        if marks == {","}:
            commas |= unclear
        elif marks != {"."}:
            # With nothing to say otherwise, 1.234 is what a program wrote.
            doubtful = unclear if marks else unclear & matching(texts, ".*,.*")
            if doubtful.any():
                raise _two_readings(texts, int(doubtful.argmax()))
    by_point = to_numpy(with_points(with_nulls(texts, commas), ".").cast(pa.float64()), np.nan)
    by_comma = to_numpy(with_points(with_nulls(texts, ~commas), ",").cast(pa.float64()), np.nan)
    return np.where(commas, by_comma, by_point)


def with_points(numbers: pa.ChunkedArray, mark: str) -> pa.ChunkedArray:
    """Numbers that were written with this decimal mark, as Arrow reads them."""
    numbers = pc.replace_substring(numbers, "," if mark == "." else ".", "")
    numbers = pc.replace_substring(numbers, ",", ".")
    if cast_numbers(numbers) is None:
        numbers = pc.replace_substring(pc.replace_substring_regex(numbers, GAPS, ""), "−", "-")
    return numbers


def decimal_marks(column: pa.ChunkedArray) -> set[str]:
    """The marks of the cells that are a number under one mark only."""
    if not is_text(column.type):
        return {"."}
    texts = trimmed(as_text(column))
    point, comma = matching(texts, NUMBER["."]), matching(texts, NUMBER[","])
    return {mark for mark, only in {".": point & ~comma, ",": comma & ~point}.items() if only.any()}


def missing_numbers(texts: pa.Array | pa.ChunkedArray) -> Bools:
    return nulls_of(texts) | matching(texts, MISSING_NUMBER)


def numerals_in(texts: pa.Array | pa.ChunkedArray) -> Bools:
    return matching(texts, _ANY_NUMBER)


def stray_word(texts: pa.ChunkedArray, row: int) -> BadCell:
    word = quoted_cell(texts, row)
    return BadCell(
        row, f"{word}, which is not a number. If it marks a missing value, add --na {word}."
    )


def parse_matrix(column: pa.ChunkedArray) -> Floats:
    """Lists of numbers, or text such as `[0.1, 0.9]`, as rows. A missing list is all NaN."""
    if not is_list(column.type):
        inner = pc.utf8_trim(trimmed(as_text(column)), "[] \n")
        column = pc.ascii_split_whitespace(pc.replace_substring(inner, ",", " "))
    lists = in_one_piece(column)
    present = ~nulls_of(lists)
    widths = to_numpy(pc.list_value_length(lists), 0)
    width = int(widths[present.argmax()]) if present.any() else 0
    if (uneven := present & (widths != width)).any():
        row = uneven.argmax()
        raise BadCell(
            int(row),
            f"a list of {widths[row]} where earlier rows have {width}. Give them all one length.",
        )
    try:
        values = to_numpy(pc.list_flatten(lists).cast(pa.float64(), safe=False), np.nan)
    except pa.ArrowException:
        raise _not_numbers(lists, present, width) from None
    if present.all():
        return values.reshape(len(lists), width)
    matrix = np.full((len(lists), width), np.nan)
    matrix[present] = values.reshape(present.sum(), width)
    return matrix


def _not_numbers(lists: pa.Array, present: Bools, width: int) -> BadCell:
    items, first = pc.list_flatten(lists), 0
    if items.type == pa.string():
        first = int((numerals_in(items) | nulls_of(items)).argmin()) // width
    row = np.flatnonzero(present)[first]
    cell = quoted_cell(lists.take(from_numpy(np.array([row]))), 0)
    return BadCell(row, f"{cell}, which is not a flat list of numbers. Use another column.")


def cast_numbers(texts: pa.ChunkedArray) -> Floats | None:
    with suppress(pa.ArrowInvalid):
        # A cast that fails goes on to the end, slowly.
        texts[:100].cast(pa.float64())
        return to_numpy(texts.cast(pa.float64()), np.nan)
    return None


def _plainly_points(texts: pa.ChunkedArray) -> bool:
    """Whether these cells rule out that a point in them stands between thousands."""
    first = texts[:50].to_pylist()
    return any(text and marks_of(text) == "." for text in first) or not holds_byte(texts, ".")


def _two_readings(texts: pa.ChunkedArray, row: int) -> BadCell:
    text = texts[row].as_py()
    whole, fraction = text[:-4], text[-3:]
    return BadCell(
        row,
        f"{text!r}, which may be {whole}{fraction} or {whole}.{fraction}. "
        "Give the file's decimal mark with --decimal ',' or --decimal '.'.",
    )
