"""Metrics that are functions of means, variances and covariances."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from operator import add

import numpy as np

from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.sampling import Sample, Spread, group_sums
from shiftaudit.metrics.tally import Powers
from shiftaudit.runtime.arrays import Bools, Floats, ratio
from shiftaudit.runtime.combinations import Combinations
from shiftaudit.stats.intervals import Bounds, log_t_bounds, t_bounds


class _Moments:
    """A sample's sums about each group's own means."""

    def __init__(self, sample: Sample) -> None:
        tally, group = sample.tally, sample.tally.group
        self.sample, self.weight = sample, sample.total(tally.weight)
        rough = [ratio(sample.total(total), self.weight, 0) for total in tally.totals()]
        tally = tally.about([mean[group] for mean in rough])
        # A second step removes the rounding of the first, so a constant has no variance.
        rest = [
            ratio(sample.total(tally.sums[tally.linear(variable)]), self.weight)
            for variable in range(len(rough))
        ]
        self.means = list(map(add, rough, rest))
        self.tally = tally.shifted([np.nan_to_num(step)[group] for step in rest])

    def average(self, powers: Powers) -> Floats:
        return ratio(self.sample.total(self.tally.sums[powers]), self.weight)

    def varies(self, variable: int) -> Bools:
        squared = tuple(2 * power for power in self.tally.linear(variable))
        rounding = 4 * np.finfo(float).eps * self.means[variable]
        return np.asarray(self.average(squared) > rounding**2)

    def spread(self, influence: Mapping[Powers, Floats | float]) -> Spread:
        """`influence` is a polynomial in the centred variables, with coefficients per group."""
        tally = self.tally
        terms = {
            powers: np.nan_to_num(ratio(np.asarray(factor), self.weight))[tally.group]
            for powers, factor in influence.items()
        }
        return replace(self.sample, tally=tally).spread(terms)


def mean(sample: Sample) -> Estimate:
    moments = _Moments(sample)
    value, spread = moments.means[0], moments.spread({(1,): 1.0})
    se = spread.unbiased_se
    # A few equal marks are no proof that all marks are equal: borrow the other groups' spread.
    flat = se <= 1e-12 * np.abs(value)
    if flat.any() and (varied := se > 1e-12 * np.abs(value)).any():
        typical = np.average((se**2 * spread.units)[varied], weights=spread.df[varied])
        se = np.where(flat, np.sqrt(ratio(typical, spread.units)), se)
    bounds = partial(t_bounds, value, se, spread.df)
    found = Estimate(value=value, se=se, n_effective=spread.units, df=spread.df, bounds=bounds)
    return replace(found, influence=spread.influence)


def mean_error(sample: Sample) -> Estimate:
    """A mean of values that are never negative and usually skewed."""
    found = mean(sample)
    value = np.maximum(found.value, 0)
    return replace(found, value=value, bounds=partial(log_t_bounds, value, found.se, found.df))


def root_mean_square(sample: Sample) -> Estimate:
    squared = mean_error(sample)
    return squared.mapped(np.sqrt, ratio(np.asarray(0.5), np.sqrt(squared.value), 0))


def r_squared(sample: Sample) -> Estimate:
    """The variables are the truth and the error; bounds are set on log(1 − R²)."""
    moments = _Moments(sample)
    bias, truth_variance = moments.means[1], moments.average((2, 0))
    error_variance = np.maximum(moments.average((0, 2)), 0)
    unexplained = ratio(error_variance + bias**2, truth_variance)
    scale = ratio(np.ones(1), truth_variance)
    spread = moments.spread(
        {
            (0, 0): bias**2 * scale,
            (0, 1): 2 * bias * scale,
            (0, 2): scale,
            (2, 0): -unexplained * scale,
        }
    )
    se, df = _corrected_for_fourth_moments(spread)

    def bounds(tail: float) -> Bounds:
        low, high = log_t_bounds(unexplained, se, df, tail)
        return 1 - high, 1 - low

    found = Estimate(value=1 - unexplained, se=se, n_effective=spread.units, df=df, bounds=bounds)
    found = replace(found, influence=spread.influence.times(-1))
    return found.defined_where(moments.varies(0), "the labels do not vary")


def pearson(sample: Sample) -> Estimate:
    """Bounds are set on Fisher's z, from a standard error that assumes no normality."""
    moments = _Moments(sample)
    first, second = (np.maximum(moments.average(powers), 0) for powers in ((2, 0), (0, 2)))
    scale = ratio(np.ones(1), np.sqrt(first) * np.sqrt(second))
    value = np.clip(moments.average((1, 1)) * scale, -1, 1)
    spread = moments.spread(
        {(1, 1): scale, (2, 0): ratio(-value / 2, first), (0, 2): ratio(-value / 2, second)}
    )
    se, df = _corrected_for_fourth_moments(spread)
    inside = np.clip(value, -1 + 1e-15, 1 - 1e-15)

    def bounds(tail: float) -> Bounds:
        low, high = t_bounds(np.arctanh(inside), se / (1 - inside**2), df, tail)
        return np.tanh(low), np.tanh(high)

    found = Estimate(value=value, se=se, n_effective=spread.units, df=df, bounds=bounds)
    found = replace(found, influence=spread.influence)
    varies = moments.varies(0) & moments.varies(1)
    return found.defined_where(varies, "the labels or the predictions do not vary")


def _corrected_for_fourth_moments(spread: Spread) -> tuple[Floats, Floats]:
    """A standard error built on fourth moments runs low in small samples, and is itself noisy."""
    se = spread.unbiased_se * np.sqrt(ratio(spread.df, spread.df - 2))
    return se, np.maximum(spread.df - 2, 0) / 2


def calibration_error(sample: Sample) -> Estimate:
    """The label is the confidence bin; the variables are outcome − confidence, and the variance
    that the confidence claims."""
    tally, group = sample.tally, sample.tally.group
    weight = sample.total(tally.weight)
    bins = Combinations([group, tally.labels[0]])

    def over_bins(values: Floats) -> Floats:
        return ratio(group_sums(bins.keys[0], values, sample.count), weight)

    excess = bins.sum(tally.totals()[0])
    value = over_bins(np.abs(excess))
    raw = tally.about([np.zeros(len(group))] * 2)
    claimed = np.maximum(bins.sum(raw.square_sums[0, 1]), 0)
    bin_mean = ratio(excess, bins.sum(tally.weight), 0)[bins.codes]
    centred = tally.about([bin_mean, tally.centres[1]])
    sign = np.where(bin_mean < 0, -1, 1) / np.where(weight > 0, weight, 1)[group]
    spread = replace(sample, tally=centred).spread({(1, 0): sign})
    observed = bins.sum(centred.square_sums[2, 0])
    noise = np.maximum(claimed, observed)
    independent = ratio(over_bins(noise), weight)
    se = np.sqrt(np.maximum(spread.variance, independent))
    # Noise in each bin adds to |outcome − confidence|, so the truth lies below the estimate.
    mean_of_noise = np.sqrt(2 / np.pi)
    inflation = np.sqrt(ratio(se**2, independent, 1))
    bias = mean_of_noise * over_bins(np.sqrt(noise)) * inflation

    def bounds(tail: float) -> Bounds:
        low, high = t_bounds(value, se, spread.df, tail)
        return low - bias, high

    return Estimate(
        value=value,
        se=se,
        n_effective=spread.units,
        df=spread.df,
        bounds=bounds,
        if_calibrated=mean_of_noise * over_bins(np.sqrt(claimed)),
        influence=spread.influence,
    )
