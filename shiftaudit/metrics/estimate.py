"""One metric on many groups, with what it takes to bound it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from shiftaudit.metrics.tally import Powers
from shiftaudit.runtime.arrays import Array, Bools, Floats, ratio
from shiftaudit.stats.intervals import Bounds, binomial_bounds, critical_value, t_bounds


@dataclass(frozen=True, slots=True)
class Influence:
    """How far a row moves its group's estimate, for each unit of its weight.

    It is a polynomial in the tally's variables less `centres`, with coefficients for each cell.
    """

    terms: Mapping[Powers, Floats]
    centres: Sequence[Floats] = ()
    #: Marks the cells that the metric is an average over.
    counted: Array | float = 1.0
    #: A factor for each group.
    slope: Floats | float = 1.0

    def times(self, slope: Floats | float) -> Self:
        return replace(self, slope=self.slope * slope)


@dataclass(frozen=True, slots=True, kw_only=True)
class Estimate:
    """Arrays with one entry for each group. `value` is NaN where the metric is undefined."""

    value: Floats
    se: Floats
    n_effective: Floats
    #: The bounds that each miss with the given chance.
    bounds: Callable[[float], Bounds]
    #: Why a value is undefined.
    reason: str = "no rows with any weight"
    df: Floats | None = None
    if_calibrated: Floats | None = None
    #: Paired differences and the search for slices are built on it.
    influence: Influence | None = None

    def defined_where(self, defined: Bools, reason: str) -> Self:
        return replace(self, value=np.where(defined, self.value, np.nan), reason=reason)

    def mapped(self, function: Callable[[Floats], Floats], slope: Floats | float) -> Self:
        """The estimate of an increasing function of this one."""

        def bounds(tail: float) -> Bounds:
            low, high = self.bounds(tail)
            return function(low), function(high)

        value, influence = function(self.value), self.influence and self.influence.times(slope)
        return replace(self, value=value, se=self.se * slope, bounds=bounds, influence=influence)


def binomial_estimate(share: Floats, trials: Floats, df: Floats | None = None) -> Estimate:
    """A share with exact bounds. Few clusters (`df`) count as fewer trials, after Korn and
    Graubard (1998)."""

    def bounds(tail: float) -> Bounds:
        if df is None:
            return binomial_bounds(share, trials, tail)
        discount = (critical_value(tail) / critical_value(tail, df)) ** 2
        # However uncertain the variance, each cluster is at least one independent trial.
        floor = np.minimum(trials, df + 1)
        return binomial_bounds(share, np.maximum(trials * discount, floor), tail)

    se = np.sqrt(ratio(np.clip(share * (1 - share), 0, None), trials))
    return Estimate(value=share, se=se, n_effective=trials, bounds=bounds)


def across_runs(estimate: Estimate, present: Bools) -> Estimate:
    """The mean over runs, with a t interval across them. `present` is groups by runs."""

    def mean(values: Floats) -> Floats:
        return ratio(np.where(present, values.reshape(present.shape), 0).sum(axis=1), runs)

    runs = present.sum(axis=1)
    value = mean(estimate.value)
    deviations = estimate.value.reshape(present.shape) - value[:, None]
    se = np.sqrt(ratio(mean(deviations**2), runs - 1))
    df = np.maximum(runs - 1.0, 0)
    between = partial(t_bounds, value, se, df)
    # One run, or runs that agree exactly, say nothing of the spread: one run's own bounds do.
    varied = se > 1e-12 * np.abs(value)

    def bounds(tail: float) -> Bounds:
        (low, high), (own_low, own_high) = between(tail), estimate.bounds(tail)
        return np.where(varied, low, mean(own_low)), np.where(varied, high, mean(own_high))

    return Estimate(
        value=value,
        se=se,
        n_effective=runs.astype(float),
        bounds=bounds,
        reason=f"{estimate.reason} in some run",
        df=np.where(varied, df, np.inf),
        if_calibrated=None if estimate.if_calibrated is None else mean(estimate.if_calibrated),
    )
