"""Tests the rules on rows that had no say in choosing them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from typing import TypeAlias

import numpy as np

from shiftaudit.audits.slices.losses import Costs
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import measure
from shiftaudit.runtime.arrays import Bools
from shiftaudit.runtime.parallel import Workers
from shiftaudit.stats.differences import one_sided_p_values
from shiftaudit.stats.intervals import TAIL
from shiftaudit.tables.filtering import rows_meeting
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.table import Table
from shiftaudit.tables.where import Condition

Conditions: TypeAlias = tuple[Condition, ...]

#: The p-value at which a condition has earned its place. The search has chosen it already.
_EARNED = 0.05
#: Two slices are one if they share this much of the rows that either holds.
_SAME = 0.5


@dataclass(frozen=True, slots=True)
class Confirmed:
    rule: Conditions
    #: Which of the confirming rows meet it.
    inside: Bools
    excess: float
    p_adjusted: float


class Jury:
    """The confirming rows. They are picked by the very code that reads --where."""

    def __init__(self, table: Table, places: Bools, rows: Predictions, metric: Metric) -> None:
        """`places` marks the table's rows that `rows` are."""
        self._table, self._places, self._rows, self._metric = table, places, rows, metric
        self._met: dict[Condition, Bools] = {}
        self.costs = Costs.of(rows, metric)

    def confirm(self, rules: Sequence[Conditions], workers: Workers) -> list[Confirmed]:
        """The greatest excess first. Any part of a rule may be what is left of it, so the
        correction counts every part."""
        parts = {part for r in rules for n in range(len(r)) for part in combinations(r, n + 1)}
        pruned, found = list(dict.fromkeys(workers.stream(self._pruned, rules))), []
        for rule, unadjusted in zip(pruned, workers.stream(self._p_value, pruned), strict=True):
            inside, losses, p = self._meeting(rule), self.costs.losses, unadjusted * len(parts)
            if p <= TAIL:
                excess = losses.excess(*losses.totals(inside[self.costs.counted])).item()
                either_way = self._metric.scale.direction == "zero"
                found.append(Confirmed(rule, inside, abs(excess) if either_way else excess, p))
        kept: list[Confirmed] = []
        for each in sorted(found, key=lambda each: (-each.excess, len(each.rule))):
            if self._is_news(each.inside, [known.inside for known in kept], TAIL / len(rules)):
                kept.append(each)
        return kept

    def _p_value(self, rule: Conditions) -> float:
        inside = self._meeting(rule)
        return self._worse(inside, ~inside)

    def _meeting(self, rule: Conditions) -> Bools:
        for condition in rule:
            if condition not in self._met:
                self._met[condition] = rows_meeting(self._table, [condition])[self._places]
        return reduce(np.logical_and, (self._met[condition] for condition in rule))

    def _pruned(self, rule: Conditions) -> Conditions:
        """A condition stays only if the rows that it alone keeps out do better than the slice."""
        while len(rule) > 1:
            inside = self._meeting(rule)
            shorter = list(combinations(rule, len(rule) - 1))
            p_values = [self._worse(inside, self._meeting(rest) & ~inside) for rest in shorter]
            if max(p_values) <= _EARNED:
                break
            rule = shorter[int(np.argmax(p_values))]
        return rule

    def _is_news(self, inside: Bools, known: Sequence[Bools], level: float) -> bool:
        """Whether it is bad outside the known slices too, or is a worse core of one of them."""
        if not known:
            return True
        shared = [np.count_nonzero(inside & other) for other in known]
        if any(
            n >= _SAME * np.count_nonzero(inside | o) for n, o in zip(shared, known, strict=True)
        ):
            return False
        outside = ~np.logical_or.reduce(known)
        if self._worse(inside & outside, ~inside & outside) <= level:
            return True
        half = np.count_nonzero(inside) / 2
        around = [other for n, other in zip(shared, known, strict=True) if n >= half]
        return bool(around) and all(self._worse(inside & o, ~inside & o) <= level for o in around)

    def _worse(self, first: Bools, second: Bools) -> float:
        """The one-sided p-value that the metric is worse in the first rows than in the second."""
        metric, scale = self._metric, self._metric.scale
        measured = measure(self._rows, first + second * np.int8(2), 3, [metric])
        found, (low, high) = measured.estimates[metric.name], measured.bounds(metric)
        one, other = found.value[1:].tolist()
        arms = [
            (high[1] if scale.improves_upward(one) else low[1]) - one,
            (low[2] if scale.improves_upward(other) else high[2]) - other,
        ]
        dfs = np.full(2, np.inf) if found.df is None else found.df[1:]
        gap = np.array([scale.badness(one) - scale.badness(other)])
        return float(one_sided_p_values(gap, np.abs(arms)[:, None], dfs[:, None])[0])
