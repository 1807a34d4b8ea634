"""What a column holds, judged from its type or, for text, from its cells."""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, TypeAlias

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.arrays import chunks_of, holds_byte, matching, text_bytes
from shiftaudit.tables.cells import as_text, encode, is_list, is_number, is_time, trimmed
from shiftaudit.tables.numbers import missing_numbers, numerals_in, stray_word
from shiftaudit.tables.numerals import NUMBER, PADDED, marks_of
from shiftaudit.tables.origins import BadCell
from shiftaudit.tables.times import TIME

Kind: TypeAlias = Literal["number", "text", "category", "boolean", "time", "list"]

_ITEM = f"(?:{NUMBER['.']}|(?i:nan))"
_WRITTEN: dict[Kind, str] = {
    "boolean": "(?i:true|false)",
    "time": TIME,
    "list": rf"\[\s*{_ITEM}(?:[,\s]+{_ITEM})*\s*\]",
}


def kind_of(column: pa.ChunkedArray, numbers: Callable[[], object]) -> Kind:
    """`numbers` reads the column as numbers, which is the quickest proof that it holds them."""
    if is_number(column.type):
        return "number"
    if is_time(column.type):
        return "time"
    if is_list(column.type):
        return "list"
    if pa.types.is_boolean(column.type):
        return "boolean"
    if column.type == pa.string():
        glance = [text for text in column[:5].to_pylist() if text]
        if glance and all(marks_of(text.strip()) for text in glance):
            with suppress(InputError):
                numbers()
                return "text" if _has_padded_codes(column) else "number"
    codes, texts = encode(column)
    present = ~missing_numbers(texts)
    numerals = numerals_in(texts)
    words = present & ~numerals
    if not words.any():
        return "text" if matching(texts, PADDED).any() else "number"
    if not numerals.any():
        written = (kind for kind, form in _WRITTEN.items() if matching(texts, form)[present].all())
        return next(written, "text")
    counts = np.bincount(codes, minlength=len(texts))
    share = counts[numerals].sum() / counts[present].sum()
    # Many different words are names, as in a column of ticket numbers; a few are slips or marks.
    few_words = words.sum() <= 3 and (share >= 0.5 or numerals.sum() > 10)
    measured = share >= 0.5 and matching(texts, "-?[0-9]*[.,][0-9]+").sum() > words.sum()
    if (few_words or measured or share >= 0.9) and not matching(texts, PADDED).any():
        stray = stray_word(trimmed(as_text(column)), int(words[codes].argmax()))
        raise BadCell(stray.row, f"{stray.problem} If the column is not numbers, use --as-text.")
    return "text"


def sorts_of_cell(column: pa.ChunkedArray) -> set[str]:
    """Whether a column holds numbers and whether it holds words, missing marks aside."""
    _, texts = encode(column)
    numerals = numerals_in(texts)
    sorts = {"numbers": numerals, "words": ~(numerals | missing_numbers(texts))}
    return {sort for sort, cells in sorts.items() if cells.any()}


def _has_padded_codes(numbers: pa.ChunkedArray) -> bool:
    numbers = trimmed(numbers) if holds_byte(numbers, " ") else numbers
    for chunk in chunks_of(numbers):
        bounds, data = text_bytes(chunk)
        starts = bounds[:-1][bounds[1:] - bounds[:-1] > 1]
        suspect = (data.take(starts) == ord("0")) & (data.take(starts + 1) >= ord("0"))
        if suspect.any() and matching(chunk, PADDED).any():
            return True
    return False
