"""Weighted reference rows as estimates for the current rows, overall and per group."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from shiftaudit.audits.ignoring import exclusions_for
from shiftaudit.audits.pairs.answers import reweighted
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.evaluator import measure
from shiftaudit.metrics.measured import Measured
from shiftaudit.metrics.sampling import effective_count, group_sums
from shiftaudit.metrics.summary import MeasuredGrouping, summarise
from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.scores import Grouped, Scale
from shiftaudit.runtime.arrays import Bools, Floats, ratio
from shiftaudit.stats.importance import MOST_UNSUPPORTED
from shiftaudit.stats.intervals import Bounds, critical_value
from shiftaudit.tables.groupings import Grouping
from shiftaudit.tables.predictions import Predictions

FEWEST_EFFECTIVE_ROWS = 10
THIN = "too few reference rows are like these"


@dataclass(frozen=True, slots=True, eq=False)
class Weighting:
    weights: Floats
    #: The current rows that the weights cannot speak for.
    unsupported: Bools
    #: Other weights, each a standard error off in one direction. Their effects add in squares.
    variations: Sequence[Floats] = ()
    #: Why there is to be no number at all.
    withheld: str | None = None

    @property
    def effective_size(self) -> float:
        return float(self.weights.sum() ** 2 / np.square(self.weights).sum())


def estimate_groups(
    reference: Predictions,
    weighting: Weighting,
    groupings: Sequence[Grouping],
    metrics: Sequence[Metric],
    options: RankOptions,
) -> Grouped:
    """The groupings span both sides. Groups with no current rows are of no concern."""
    whole = Grouping.whole(len(reference) + len(weighting.unsupported))
    overall = _estimate(reference, weighting, whole, metrics)
    grouped = [_estimate(reference, weighting, each, metrics) for each in groupings] or [overall]
    return summarise(overall.measured, grouped, exclusions_for(groupings, options))


def _estimate(
    reference: Predictions, weighting: Weighting, grouping: Grouping, metrics: Sequence[Metric]
) -> MeasuredGrouping:
    present, current = np.unique(grouping.codes[len(reference) :], return_inverse=True)
    count = len(present)
    renumbered = np.full(len(grouping), -1)
    renumbered[present] = np.arange(count)
    codes = renumbered[grouping.codes[: len(reference)]]
    kept = np.flatnonzero(codes >= 0)
    rows, codes = reference.take(kept), codes[kept]

    def measured(weights: Floats) -> Measured:
        return measure(reweighted(rows, weights[kept]), codes, count, metrics)

    found, varied = measured(weighting.weights), list(map(measured, weighting.variations))
    sizes, weights = np.bincount(current), weighting.weights[kept]
    blind = ratio(group_sums(current, weighting.unsupported, count), sizes)
    effective = effective_count(*(group_sums(codes, w, count) for w in (weights, weights**2)))
    enough = (blind <= MOST_UNSUPPORTED) & (effective.round(6) >= FEWEST_EFFECTIVE_ROWS)
    estimates = {}
    for metric in metrics:
        own = found.estimates[metric.name]
        moves = [each.estimates[metric.name].value - own.value for each in varied]
        extra = np.sqrt(np.nansum(np.square([np.zeros(count), *moves]), axis=0))
        bounds = partial(_widened, own, extra, blind, metric.scale)
        wider = replace(own, se=np.hypot(own.se, extra), bounds=bounds)
        reasons = [THIN] * (not enough.all()) + [own.reason] * bool(
            np.isnan(own.value[enough]).any()
        )
        defined = enough & (weighting.withheld is None)
        estimates[metric.name] = wider.defined_where(
            defined, weighting.withheld or ", or ".join(reasons)
        )
    values = [grouping.values[code] for code in present.tolist()]
    return MeasuredGrouping(grouping.columns, values, Measured(metrics, sizes, estimates))


def _widened(own: Estimate, extra: Floats, blind: Floats, scale: Scale, tail: float) -> Bounds:
    """Adds the weights' own error, and lets the unsupported share score anything in range."""
    low, high = own.bounds(tail)
    margin = critical_value(tail) * extra
    low = own.value - np.hypot(own.value - low, margin)
    high = own.value + np.hypot(high - own.value, margin)
    if scale.minimum is None or scale.maximum is None:
        return low, high
    low, high = np.fmax(low, scale.minimum), np.fmin(high, scale.maximum)
    return low + blind * (scale.minimum - low), high + blind * (scale.maximum - high)
