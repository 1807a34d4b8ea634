"""One metric on many groups, with what it takes to bound it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from shiftaudit.runtime.arrays import Bools, Floats, ratio
from shiftaudit.stats.intervals import Bounds, binomial_bounds, critical_value, t_bounds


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

    def defined_where(self, defined: Bools, reason: str) -> Self:
        return replace(self, value=np.where(defined, self.value, np.nan), reason=reason)

    def mapped(self, function: Callable[[Floats], Floats], slope: Floats | float) -> Self:
        """The estimate of an increasing function of this one."""

        def bounds(tail: float) -> Bounds:
            low, high = self.bounds(tail)
            return function(low), function(high)

        return replace(self, value=function(self.value), se=self.se * slope, bounds=bounds)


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
