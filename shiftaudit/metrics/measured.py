"""Estimates for a set of groups, and the records made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.estimate import Estimate, across_runs
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.results.scores import Scale, Score, Scored
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.stats.intervals import TAIL, Bounds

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
        names = [metric.name for metric in self.metrics]
        by_group = zip(*map(self.scores, self.metrics), strict=True)
        return [
            Scored(n=size, metrics=dict(zip(names, scores, strict=True)))
            for size, scores in zip(self.sizes.tolist(), by_group, strict=True)
        ]

    def scores(self, metric: Metric, groups: slice = slice(None)) -> list[Score]:
        found = self.estimates[metric.name]
        columns = (found.value, *self.bounds(metric), found.se, found.n_effective)
        extras = (found.df, found.if_calibrated)
        nothing = np.full(len(self.sizes), np.nan)
        arrays = (nothing if column is None else column for column in columns + extras)
        rows = zip(*(plain(array[groups]) for array in arrays), strict=True)
        undefined, empty = undefined_score(found.reason), undefined_score(NO_ROWS)
        return [
            (undefined if size else empty)
            if value is None
            else Score(
                value=value, low=low, high=high, se=se, n_effective=n, df=df, if_calibrated=ideal
            )
            for size, (value, low, high, se, n, df, ideal) in zip(
                self.sizes[groups].tolist(), rows, strict=True
            )
        ]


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
