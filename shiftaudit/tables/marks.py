"""What `--na` and `--relabel` do to cells, before anything else looks at them."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.arrays import Bools
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.arrays import decoded, pc, text_array, to_numpy, with_nulls
from shiftaudit.tables.categories import spell_one
from shiftaudit.tables.cells import as_text, encode, is_list, is_number, trimmed
from shiftaudit.tables.names import Names
from shiftaudit.tables.numbers import numbers_where_possible
from shiftaudit.tables.numerals import number_in
from shiftaudit.tables.singles import as_stored
from shiftaudit.tables.usual_names import LABEL_NAMES, PRED_NAMES

#: An equals sign that is not the end of <=, >= or !=.
_EQUALS = re.compile("(?<![<>!])=")


@dataclass(frozen=True, slots=True)
class Marks:
    #: Values that stand for a missing one, by column; under None, in every column.
    missing: Mapping[str | None, list[str]]
    #: By column, the new text for each spelt value.
    renamed: Mapping[str, dict[str, str]]

    def applied(self, name: str, column: pa.ChunkedArray, decimal_mark: str) -> pa.ChunkedArray:
        if is_list(column.type):
            return column
        if marks := self.missing.get(None, []) + self.missing.get(name, []):
            column = with_nulls(column, _marked(column, marks, decimal_mark))
        if renamed := self.renamed.get(name):
            codes, texts = encode(column)
            values = [text and renamed.get(spell_one(text), text) for text in texts.to_pylist()]
            column = pa.chunked_array([decoded(codes, values)])
        return column


def read_marks(
    options: ReadOptions, names: Names, resolve: Callable[[str, str], str | None]
) -> Marks:
    """`resolve` finds a column for a flag, or gives None where the table may lack it."""
    missing: dict[str | None, list[str]] = {}
    for text in options.na:
        name, equals, value = text.partition("=")
        if not (equals and name.strip()):
            missing.setdefault(None, []).append(text.strip())
        elif column := resolve(name, "--na"):
            missing.setdefault(column, []).append(value.strip())
    renamed: dict[str, dict[str, str]] = {}
    for text in options.relabel:
        name, colon, rule = text.partition(":")
        named = names.find(name) if colon else None
        old, new = _old_and_new(rule if named else text)
        for column in [named] if named else _label_columns(options, names, resolve):
            renamed.setdefault(column, {})[spell_one(old)] = new.strip()
    return Marks(missing, renamed)


def _old_and_new(rule: str) -> tuple[str, str]:
    if "->" in rule:
        sides = rule.split("->")
    # In >50K.=>50K the > belongs to the label.
    elif "=>" in rule and (not rule.lstrip().startswith(">") or re.search("=> *>", rule)):
        sides = rule.split("=>")
    else:
        sides = _EQUALS.split(rule)
    if len(sides) != 2 or not all(side.strip() for side in sides):
        raise InputError(f"--relabel takes 'OLD -> NEW', as in 'Y -> yes', not {rule!r}.")
    return sides[0], sides[1]


def _label_columns(
    options: ReadOptions, names: Names, resolve: Callable[[str, str], str | None]
) -> list[str]:
    columns: list[str | None] = []
    for role, usual in {"label": LABEL_NAMES, "pred": PRED_NAMES, "value": ()}.items():
        given = getattr(options, role, None) or ()
        for text in [given] if isinstance(given, str) else given:
            columns += map(names.find, (text, *text.split(",")))
        if not given:
            columns += map(names.find, usual)
    found = [column for column in dict.fromkeys(columns) if column]
    if not found:
        resolve(getattr(options, "label", None) or "label", "--relabel")
    return found


def _marked(column: pa.ChunkedArray, marks: list[str], decimal_mark: str) -> Bools:
    numbers = [number for number in map(number_in, marks) if number is not None]
    if is_number(column.type):
        return np.isin(to_numpy(column), [as_stored(number, column.type) for number in numbers])
    texts = trimmed(as_text(column))
    marked = to_numpy(pc.is_in(texts, text_array(marks)))
    if numbers:
        marked = marked | np.isin(
            numbers_where_possible(with_nulls(texts, marked), decimal_mark), numbers
        )
    return marked
