"""Which rows of two tables are the same case, and whether they say the same of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftaudit.results.scores import MISSING
from shiftaudit.runtime.arrays import Bools, Ints
from shiftaudit.runtime.combinations import Combinations
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.tables import cells
from shiftaudit.tables.arrays import holds_byte, nulls_of
from shiftaudit.tables.categories import spell
from shiftaudit.tables.classes import loosely
from shiftaudit.tables.table import Table

#: A number saved as float32 is still the same number.
_SAME_NUMBER = 1e-6


@dataclass(frozen=True, slots=True)
class Side:
    """One model's rows."""

    #: For messages: a file, or a model in a long table.
    name: str
    table: Table
    #: The columns that identify a case; none if rows are paired by position.
    ids: Sequence[str]

    def case(self, row: int) -> str:
        shown = (f"{column}={cell_text(self.table, column, row)}" for column in self.ids)
        return ", ".join(shown)


def partners(first: Side, second: Side, needed: Bools | None = None) -> Ints:
    """The row of `second` for each row of `first`, or for each `needed` one."""
    rows = np.arange(first.table.rows) if needed is None else np.flatnonzero(needed)
    if not first.ids:
        if first.table.rows != second.table.rows:
            raise InputError(
                f"{first.name} has {counted(first.table.rows, 'row')} and {second.name} has "
                f"{second.table.rows:,}, so they cannot be paired by position. Use --id."
            )
        return rows
    keys = [_shared_codes(first, second, *each) for each in zip(first.ids, second.ids, strict=True)]
    cases = keys[0] if len(keys) == 1 else Combinations(keys).codes
    ours, theirs = np.split(cases, [first.table.rows])
    place = np.full((2, int(cases.max()) + 1), -1)
    for side, own, where in ((first, ours, place[0]), (second, theirs, place[1])):
        where[own] = np.arange(len(own))
        _refuse_repeats(side, where[own])
    found: Ints = place[1][ours[rows]]
    _refuse_unmatched(first, second, rows[found < 0])
    _refuse_unmatched(second, first, np.flatnonzero(place[0][theirs] < 0))
    return found


def _shared_codes(first: Side, second: Side, ours: str, theirs: str) -> Ints:
    """Codes for the rows of both, equal where the ID is."""
    columns = [first.table.columns[ours], second.table.columns[theirs]]
    if any(cells.is_list(column.type) for column in columns):
        raise InputError(f"--id {ours}: a list cannot be an ID. Use another column.")
    codes, texts = cells.encode(cells.joined(columns))
    if texts.null_count:
        row = int(nulls_of(texts).take(codes).argmax())
        side, row = (first, row) if row < first.table.rows else (second, row - first.table.rows)
        raise InputError(f"{side.table.locate(row)}: the ID {ours!r} is missing. Fill it in.")
    if not holds_byte(texts, "."):
        return codes
    # One file's 25.0 is another's 25.
    spelt = spell(texts.to_pylist())
    code_of = {text: code for code, text in enumerate(spelt)}
    return np.array([code_of[text] for text in spelt]).take(codes)


def _refuse_repeats(side: Side, last_of_case: Ints) -> None:
    repeated = np.flatnonzero(last_of_case != np.arange(len(last_of_case)))
    if len(repeated):
        row, locate = int(repeated[0]), side.table.locate
        raise InputError(
            f"{side.name} has {counted(len(repeated), 'duplicate ID')}: {side.case(row)} is at "
            f"{locate(row)} and at {locate(int(last_of_case[row]))}. Remove the copies, or add "
            "the column that tells them apart, as in --id a,b."
        )


def _refuse_unmatched(side: Side, other: Side, rows: Ints) -> None:
    if len(rows):
        raise InputError(
            f"{other.name} has no match for {counted(len(rows), 'row')} of {side.name}, such as "
            f"{side.case(int(rows[0]))} ({side.table.locate(int(rows[0]))}). Models are compared "
            "on the same rows: add the missing ones, or keep the shared ones with --where."
        )


def disagreeing(first: Table, ours: str, second: Table, theirs: str) -> Ints:
    """The rows at which two aligned columns differ in more than spelling."""
    if first.columns[ours].equals(second.columns[theirs]):
        return np.zeros(0, np.intp)
    if first.kind(ours) == second.kind(theirs) == "number":
        one, other = first.numbers(ours), second.numbers(theirs)
        whole = (one == np.round(one)) & (other == np.round(other)) & (np.abs(one) < 2**24)
        close = np.isclose(one, other, _SAME_NUMBER * ~whole, 0, equal_nan=True)
        return np.flatnonzero(~close)
    code_of: dict[str | None, int] = {}

    def coded(table: Table, column: str) -> Ints:
        found = table.categories(column)
        names = (value and loosely(value) for value in found.values)
        return np.array([code_of.setdefault(name, len(code_of)) for name in names])[found.codes]

    return np.flatnonzero(coded(first, ours) != coded(second, theirs))


def cell_text(table: Table, column: str, row: int) -> str:
    return table.take(np.array([row])).categories(column).values[0] or MISSING
