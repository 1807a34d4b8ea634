"""The rows of a table that meet a rule."""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Bools
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.arrays import holds_byte, matching, nulls_of, to_numpy
from shiftaudit.tables.categories import are_versions, fraction_forms, spell_one, spell_word
from shiftaudit.tables.cells import encode, is_list, is_number, is_time
from shiftaudit.tables.kinds import sorts_of_cell
from shiftaudit.tables.numerals import MISSING_NUMBER, number_in
from shiftaudit.tables.singles import as_stored
from shiftaudit.tables.table import Table
from shiftaudit.tables.times import instant_in
from shiftaudit.tables.where import MISSING, PRESENT, Condition

_ORDERINGS: dict[str, Callable[[Any, Any], Bools]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def rows_meeting(table: Table, conditions: Iterable[Condition]) -> Bools:
    """A missing value meets `is missing` and `!=`, and nothing else."""
    kept = np.ones(table.rows, bool)
    for condition in conditions:
        if condition.operator in (MISSING, PRESENT):
            kept &= _missing(table, condition.column) == (condition.operator == MISSING)
        elif condition.operator in ("=", "!="):
            kept &= _equal(table, condition.column, condition.value) == (condition.operator == "=")
        else:
            kept &= _ordered(table, condition)
    return kept


def _missing(table: Table, column: str) -> Bools:
    values = table.columns[column]
    if is_number(values.type):
        return np.isnan(table.unremarked_numbers(column))
    if is_list(values.type):
        return nulls_of(values)
    codes, texts = table.encode(column)
    missing, marked = nulls_of(texts), matching(texts, MISSING_NUMBER)
    # NA is a gap among numbers, but a region among names.
    if marked.any() and _is_numbers(table, column):
        missing |= marked
    return missing.take(codes)


def _equal(table: Table, column: str, value: str) -> Bools:
    values, number = table.columns[column], number_in(value)
    if pa.types.is_floating(values.type) and number is not None:
        return np.equal(to_numpy(values, np.nan), as_stored(number, values.type))
    if is_time(values.type) and (instant := instant_in(value)) is not None:
        return np.equal(table.times(column), instant)
    if number is not None and _is_numbers_with_commas(table, column):
        return np.equal(table.unremarked_numbers(column), number)
    codes, encoded = table.encode(column)
    texts = [text or "" for text in encoded.to_pylist()]
    spelling = spell_word if number is None else spell_one
    wanted = spelling(value.strip())
    same = np.array([text == value.strip() for text in texts], bool)
    alike = np.array([spelling(text) == wanted for text in texts], bool)
    if number is not None and "." in wanted and (alike & ~same).any():
        forms = set().union(*table.origin.survey(column, _fraction_forms))
        alike = same if are_versions(forms) else alike
    return alike.take(codes)


def _is_numbers_with_commas(table: Table, column: str) -> bool:
    """Only the whole column can say what 1,234 is."""
    values = table.columns[column]
    return values.type == pa.string() and holds_byte(values, ",") and _is_numbers(table, column)


def _is_numbers(table: Table, column: str) -> bool:
    return set().union(*table.origin.survey(column, sorts_of_cell)) == {"numbers"}


def _ordered(table: Table, condition: Condition) -> Bools:
    compare, column = _ORDERINGS[condition.operator], condition.column
    if (number := number_in(condition.value)) is not None:
        return compare(
            table.unremarked_numbers(column), as_stored(number, table.columns[column].type)
        )
    if (instant := instant_in(condition.value)) is not None:
        return compare(table.times(column), instant)
    raise InputError(
        f"--where {str(condition)!r}: {condition.operator} takes a number or a date such as "
        f"2024-01-31, not {condition.value!r}. Use = or != for text."
    )


def _fraction_forms(column: pa.ChunkedArray) -> set[tuple[int, bool]]:
    return fraction_forms(filter(None, encode(column)[1].to_pylist()))
