"""Columns of text as numbers, under whichever decimal mark the column shows."""

import re
from collections.abc import Callable, Mapping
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
from shiftaudit.tables.cells import as_text, encode, is_list, is_text, trimmed
from shiftaudit.tables.numerals import GAPS, INFINITY, MISSING_NUMBER, NUMBER, marks_of
from shiftaudit.tables.origins import BadCell, quoted_cell

_CURRENCY = "[$€£¥₩₹]"
_SPACE = "[ \u00a0\u202f]?"
#: What a spreadsheet's number formats do to a number, and how each is undone.
_FORMATS = {
    r"^\((.*)\)$|^(.*[0-9])-$": r"-\1\2",
    f"^([-+−]?){_CURRENCY}{_SPACE}|{_SPACE}(?:%|{_CURRENCY})$": r"\1",
}
_BOOLEANS = {"^(?i:true)$": "1", "^(?i:false)$": "0"}


def parse_numbers(texts: pa.ChunkedArray, readings: Callable[[], Mapping[str, str]]) -> Floats:
    """`readings` is asked only in doubt, and gives what `decimal_readings` does."""
    values = cast_numbers(texts)
    if values is None:
        texts = trimmed(texts)
        values = cast_numbers(texts)
    if values is not None and (_plainly_points(texts) or readings().get(".") == "."):
        return values
    codes, distinct = encode(texts)
    bare = _bare(distinct)
    point, comma = _numerals(bare, "."), _numerals(bare, ",")
    if (words := ~(point | comma | nulls_of(bare))).any():
        raise stray_word(texts, int(words[codes].argmax()))
    commas = comma & ~point
    for mark in ".,":
        unclear = point & comma & matching(bare, f".*[{mark}].*")
        if unclear.any() and mark not in readings():
            raise _two_readings(texts, int(unclear[codes].argmax()))
        if unclear.any() and readings()[mark] == ",":
            commas |= unclear
    values = _values(bare, point & ~commas, commas)
    if holds_byte(distinct, "%"):
        values = np.where(matching(distinct, ".*%.?"), values / 100, values)
    return values.take(codes)


def decimal_readings(shown: set[str], nearby: str | None, given: bool) -> dict[str, str]:
    """The decimal mark under which to read `1.234` and `1,234`, if that is clear, by their mark.

    `shown` are the marks of the column's other cells. `nearby` is the mark of the rest of the
    file, or the one `given` by the user. On its own it never turns 1.234 into 1234.
    """
    if len(shown) == 2:
        return {".": "."}
    if given and nearby:
        return dict.fromkeys(".,", min(shown, default=nearby))
    if shown == {","} and nearby == ".":
        return {",": ","}
    if shown:
        return dict.fromkeys(".,", min(shown))
    return {",": ","} if nearby == "," else {".": "."}


def numbers_where_possible(texts: pa.ChunkedArray, likelier_mark: str) -> Floats:
    """NaN for any cell that is no number."""
    if (values := cast_numbers(texts)) is not None:
        return values
    codes, distinct = encode(texts)
    point, comma = _numerals(distinct, "."), _numerals(distinct, ",")
    commas = comma if likelier_mark == "," else comma & ~point
    return _values(distinct, point & ~commas, commas).take(codes)


def decimal_marks(column: pa.ChunkedArray) -> set[str]:
    """The marks of the cells that are a number under one mark only."""
    if not is_text(column.type):
        return {"."}
    texts = _bare(encode(column)[1])
    point, comma = _numerals(texts, "."), _numerals(texts, ",")
    return {mark for mark, only in {".": point & ~comma, ",": comma & ~point}.items() if only.any()}


def missing_numbers(texts: pa.StringArray) -> Bools:
    return nulls_of(texts) | matching(texts, MISSING_NUMBER)


def numerals_in(texts: pa.StringArray) -> Bools:
    bare = _replaced(texts, _FORMATS)
    return _numerals(bare, ".") | _numerals(bare, ",")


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
        if len(texts) > 10_000:
            texts[:100].cast(pa.float64())
        return to_numpy(texts.cast(pa.float64()), np.nan)
    return None


def _plainly_points(texts: pa.ChunkedArray) -> bool:
    """Whether these cells rule out that a point in them stands between thousands."""
    first = texts[:10].to_pylist()
    return any(text and marks_of(text) == "." for text in first) or not holds_byte(texts, ".")


def _bare(texts: pa.StringArray) -> pa.StringArray:
    """Cells without their units, with true and false as 1 and 0, and null for a missing mark."""
    if matching(texts, "-?[0-9.,]+").sum() == len(texts) - texts.null_count:
        return texts
    return _replaced(with_nulls(texts, missing_numbers(texts)), _FORMATS | _BOOLEANS)


def _replaced(texts: pa.StringArray, replacements: Mapping[str, str]) -> pa.StringArray:
    for pattern, replacement in replacements.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _numerals(texts: pa.StringArray, mark: str) -> Bools:
    return matching(texts, f"{NUMBER[mark]}|{INFINITY}")


def _values(texts: pa.StringArray, points: Bools, commas: Bools) -> Floats:
    """The cells that have each decimal mark as numbers, and the rest as NaN."""
    values = np.full(len(texts), np.nan)
    for thousands, rows in ((",", points), (".", commas)):
        numbers = pc.replace_substring(texts.filter(from_numpy(rows)), thousands, "")
        numbers = pc.replace_substring(numbers, ",", ".")
        if (cast := cast_numbers(numbers)) is None:
            numbers = pc.replace_substring(pc.replace_substring_regex(numbers, GAPS, ""), "−", "-")
            cast = to_numpy(numbers.cast(pa.float64()))
        values[rows] = cast
    return values


def _two_readings(texts: pa.ChunkedArray, row: int) -> BadCell:
    text = texts[row].as_py()
    return BadCell(
        row,
        f"{text!r}, which may be {re.sub('[.,]', '', text)} or {text.replace(',', '.')}. "
        "Use one decimal mark throughout, and give it with --decimal ',' or --decimal '.'.",
    )
