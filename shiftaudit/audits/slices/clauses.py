"""Comparisons of one feature with one value, which rules are made of."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from shiftaudit.models.features import MICROSECONDS_A_DAY, Feature
from shiftaudit.runtime.arrays import Bools
from shiftaudit.tables.where import MISSING, PRESENT, Condition

_COMPARISONS: dict[str, Callable[[Any, Any], Bools]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
ABOVE, BELOW = (">", ">="), ("<=", "<")


@dataclass(frozen=True, slots=True)
class Clause:
    feature: Feature
    operator: str
    #: A number, or a category's code.
    value: float = 0
    #: The evidence that it must add to a rule, as it is the best of many.
    cost: float = field(default=0, compare=False)

    def met(self) -> Bools:
        if self.operator in (MISSING, PRESENT):
            return np.asarray(self.feature.missing == (self.operator == MISSING))
        return _COMPARISONS[self.operator](self.feature.values, self.value)

    def condition(self) -> Condition:
        feature, text = self.feature, ""
        if self.operator in (MISSING, PRESENT):
            return Condition(feature.name, self.operator)
        if feature.kind == "category":
            text = feature.levels[int(self.value)]
        elif feature.stored == "time":
            seconds = round(self.value * MICROSECONDS_A_DAY / 1e6)
            text = str(np.datetime64(seconds, "s")).removesuffix("T00:00:00")
        else:
            text = str(feature.values.dtype.type(self.value) + 0).removesuffix(".0")
        return Condition(feature.name, self.operator, text)


Rule: TypeAlias = frozenset[Clause]


def meeting(clauses: Iterable[Clause], rows: int) -> Bools:
    inside = np.ones(rows, bool)
    for clause in clauses:
        inside &= clause.met()
    return inside


def conditions_of(rule: Rule, order: Iterable[str]) -> tuple[Condition, ...]:
    """In the table's column order, with the low end of a range first."""
    place = {name: index for index, name in enumerate(order)}
    clauses = sorted(rule, key=lambda c: (place[c.feature.name], c.operator in BELOW, c.value))
    return tuple(clause.condition() for clause in clauses)
