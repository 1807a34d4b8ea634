"""Estimates for a set of groups, and the records made of them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self, TypeVar

import numpy as np

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.estimate import Estimate, across_runs
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.results.scores import Scale, Score, Scored
from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.repeats import distinct_rows
from shiftaudit.stats.intervals import TAIL, Bounds

Record = TypeVar("Record")

NO_ROWS = "no rows that could be scored"


@dataclass(frozen=True, slots=True)
class Measured:
    """Several metrics on several groups, as arrays."""

    metrics: Sequence[Metric]
    sizes: Ints
    estimates: Mapping[str, Estimate]
    _bounds: dict[tuple[str, float], Bounds] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, ledger: Ledger, count: int, metrics: Sequence[Metric], runs: int = 1) -> Self:
        """With repeated runs, the ledger's groups are numbered `group * runs + run`."""
        sizes = ledger.sizes(count * runs).reshape(count, runs)
        estimates = ledger.estimates(count * runs, metrics)
        if runs > 1:
            estimates = {name: across_runs(found, sizes > 0) for name, found in estimates.items()}
        return cls(metrics, sizes.sum(axis=1), estimates)

    def bounds(self, metric: Metric, tail: float = TAIL) -> Bounds:
        """Bounds that hold the value and lie within the metric's range."""
        found, asked = self.estimates[metric.name], (metric.name, tail)
        if asked not in self._bounds:
            self._bounds[asked] = _within(metric.scale, found.value, found.bounds(tail))
        return self._bounds[asked]

    def scored(self) -> list[Scored]:
        return [Scored(n=size, metrics=scores) for size, scores in self.sizes_and_scores()]

    def sizes_and_scores(self) -> Iterator[tuple[int, dict[str, Score]]]:
        by_metric = {metric.name: self.scores(metric) for metric in self.metrics}
        return zip(self.sizes.tolist(), by_group(by_metric), strict=True)

    def scores(self, metric: Metric, groups: slice = slice(None)) -> list[Score]:
        found = self.estimates[metric.name]

        def score(size: float | None, value: float | None, *rest: float | None) -> Score:
            if value is None:
                return undefined_score(found.reason if size else NO_ROWS)
            low, high, se, n, df, ideal = rest
            return Score(
                value=value, low=low, high=high, se=se, n_effective=n, df=df, if_calibrated=ideal
            )

        columns = [self.sizes > 0, found.value, *self.bounds(metric), found.se, found.n_effective]
        columns += [
            np.full(len(self.sizes), np.nan) if x is None else x
            for x in (found.df, found.if_calibrated)
        ]
        return records(score, [column[groups] for column in columns])


def records(make: Callable[..., Record], columns: Sequence[Array]) -> list[Record]:
    """One for each row of `plain` numbers. Small groups are often alike, and then share theirs."""
    distinct, places = distinct_rows(columns)
    made = list(map(make, *map(plain, distinct)))
    return list(map(made.__getitem__, places.tolist()))


def by_group(by_metric: Mapping[str, Sequence[Record]]) -> list[dict[str, Record]]:
    """Each group's record of every metric."""
    groups: list[dict[str, Record]] = [{} for _ in next(iter(by_metric.values()))]
    for name, column in by_metric.items():
        for group, record in zip(groups, column, strict=True):
            group[name] = record
    return groups


def undefined_score(reason: str) -> Score:
    return Score(value=None, low=None, high=None, se=None, n_effective=None, reason=reason)


def plain(values: Floats) -> list[float | None]:
    """Python numbers for a record, with `None` for NaN and the infinities."""
    undefined = np.flatnonzero(~np.isfinite(values))
    if len(undefined) == len(values):
        return [None] * len(values)
    numbers: list[float | None] = values.tolist()
    for index in undefined.tolist():
        numbers[index] = None
    return numbers


def _within(scale: Scale, value: Floats, bounds: Bounds) -> Bounds:
    floor = -np.inf if scale.minimum is None else scale.minimum
    ceiling = np.inf if scale.maximum is None else scale.maximum
    low, high = np.fmax(bounds[0], floor), np.fmin(bounds[1], ceiling)
    return np.minimum(low, value), np.maximum(high, value)
