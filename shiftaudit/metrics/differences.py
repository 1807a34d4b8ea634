"""The paired difference in any metric, from how far each row moves each model's estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.metrics.catalogue import Metric, Ranked, Tallied
from shiftaudit.metrics.counts import ONE_CLASS
from shiftaudit.metrics.estimate import Estimate, across_runs
from shiftaudit.metrics.influences import influence_of, per_cell
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.ordering import chunks
from shiftaudit.metrics.pairs import joint_powers, own_part
from shiftaudit.metrics.ranking import RankInfluence
from shiftaudit.metrics.sampling import Sample, cluster_variance, effective_count, group_sums
from shiftaudit.metrics.tally import Powers, Tally
from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints, ratio
from shiftaudit.runtime.combinations import Cells
from shiftaudit.stats.intervals import Bounds
from shiftaudit.stats.paired import PairedTest, paired_shares, paired_t, trials_behind

#: A difference this small, beside the scores themselves, is rounding.
_ROUNDING = 1e-13


@dataclass(frozen=True, slots=True)
class Pairing:
    """Two models' ledgers of the same rows, and their joint one."""

    first: Ledger
    second: Ledger
    joint: Ledger

    def renumbered(self, groups: Ints) -> Self:
        ledgers = (self.first, self.second, self.joint)
        return type(self)(*(Ledger.merged([each.renumbered(groups)]) for each in ledgers))


@dataclass(frozen=True, slots=True, kw_only=True)
class Contrast:
    """For each group, the second model's score less (or plus) the first's."""

    value: Floats
    se: Floats
    n_effective: Floats
    test: PairedTest
    #: Why a value is undefined.
    reason: str


def paired_difference(
    pairing: Pairing, count: int, metric: Metric, runs: int = 1
) -> tuple[Contrast, Floats]:
    """The difference, and the one-sided p-value that the second model is the worse."""
    difference, direction = _contrast(pairing, count, metric, runs, -1), metric.scale.direction
    test = difference.test
    if direction == "zero":
        # It is further from zero exactly when the difference and the sum have the same sign.
        total = _contrast(pairing, count, metric, runs, 1).test
        above = np.maximum(test.p_above, total.p_above)
        return difference, np.minimum(above, np.maximum(test.p_below, total.p_below))
    if direction == "none":
        return difference, np.full(count, np.nan)
    return difference, test.p_below if direction == "higher" else test.p_above


def _contrast(pairing: Pairing, count: int, metric: Metric, runs: int, sign: int) -> Contrast:
    """`sign` is that of the first model's score."""
    if isinstance(metric.method, Tallied):
        found = _of_tallies(pairing.joint.tallies[metric.method.terms], count * runs, metric, sign)
    else:
        found = _of_ranks(pairing, count * runs, metric.method)
    if runs == 1:
        return found
    return _across_runs(found, pairing.joint.sizes(count * runs).reshape(count, runs) > 0)


def _combined(first: Floats, second: Floats, sign: int) -> Floats:
    value = second + sign * first
    return np.where(np.abs(value) <= _ROUNDING * np.abs(first), 0.0, value)


def _of_tallies(joint: Tally, count: int, metric: Metric, sign: int) -> Contrast:
    assert isinstance(metric.method, Tallied)
    first, second = (metric.method.estimate(Sample(own_part(joint, s), count)) for s in (0, 1))
    terms: dict[Powers, Floats] = {}
    for side, (estimate, factor) in enumerate([(first, sign), (second, 1)]):
        for own, term in per_cell(estimate, joint.group).items():
            powers = joint_powers(own, side)
            terms[powers] = terms.get(powers, 0) + factor * term
    value = _combined(first.value, second.value, sign)
    if joint.centres:
        centres = [*influence_of(first).centres, *influence_of(second).centres]
        return _of_means(Sample(joint.about(centres), count), terms, value, first, second)
    width = (metric.scale.maximum or 0) - (metric.scale.minimum or 0)
    return _of_counts(Sample(joint, count), terms[()] / width, value / width, width, first, second)


def _of_means(
    sample: Sample, terms: dict[Powers, Floats], value: Floats, first: Estimate, second: Estimate
) -> Contrast:
    spread = sample.spread(terms)
    df = np.minimum.reduce([spread.df, *(e.df for e in (first, second) if e.df is not None)])
    # Rounding in the sums of squares hides any variance that is far below the models' own.
    se = np.fmax(spread.unbiased_se, 1e-7 * first.se)
    # Noise alone raises a calibration error, and may have raised either model's.
    raised = [0 if each.if_calibrated is None else each.if_calibrated for each in (first, second)]
    least, most = paired_t(value - raised[1], se, df), paired_t(value + raised[0], se, df)

    def bounds(tail: float) -> Bounds:
        return least.bounds(tail)[0], most.bounds(tail)[1]

    test = PairedTest(bounds, least.p_above, most.p_below)
    return Contrast(value=value, se=se, n_effective=spread.units, test=test, reason=first.reason)


def _of_counts(
    sample: Sample, term: Floats, share: Floats, width: float, first: Estimate, second: Estimate
) -> Contrast:
    """`term` and `share` are for a metric that has been scaled to a range of 1."""
    tally, counted = sample.tally, [influence_of(each).counted for each in (first, second)]
    labels = zip(own_part(tally, 0).labels, own_part(tally, 1).labels, strict=True)
    changed = np.logical_or.reduce([one != other for one, other in labels])
    either = np.logical_or(counted[0], counted[1])
    spread = sample.spread_of_cells(term, either)
    # Only the rows, or the clusters, in which the models differ are evidence.
    discordant = sample.spread_of_cells(term, changed & either)
    trials, df = np.minimum(first.n_effective, second.n_effective), None
    if spread.clustered:
        # What a cluster's rows share tends to cancel, so the variance alone allows for clusters.
        rows = [
            effective_count(sample.total(tally.weight * c), sample.total(tally.square_weight * c))
            for c in counted
        ]
        trials = np.where(discordant.units > 0, np.minimum(*rows), trials)
        df = np.where(
            discordant.units > 0, np.maximum(discordant.df, np.minimum(spread.df, 1)), np.inf
        )
    else:
        most = trials_behind(share, spread.variance, discordant.rows)
        trials = np.minimum(trials, np.round(most, 6))
    scaled = paired_shares(share, spread.variance, trials, df)

    def bounds(tail: float) -> Bounds:
        low, high = scaled.bounds(tail)
        return low * width, high * width

    return Contrast(
        value=share * width,
        se=np.sqrt(spread.variance) * width,
        n_effective=trials,
        test=replace(scaled, bounds=bounds),
        reason=first.reason,
    )


def _of_ranks(pairing: Pairing, count: int, method: Ranked) -> Contrast:
    """For AUC without weights or clusters, the variance is DeLong's."""
    first, second = (
        RankInfluence.of(ledger.ranked, count, on_precision=method.with_precision)
        for ledger in (pairing.first, pairing.second)
    )
    by_class, by_cluster, unpaired = [], [], np.zeros(count)
    for span, rows in chunks(pairing.first.ranked, max(2**15, 4 * count)):
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight
        before, after = (each.at(span, rows.group) * weight for each in (first, second))
        unpaired += group_sums(rows.group, before**2 + after**2, count)
        moved = after - before
        by_class.append(_summed([rows.group, rows.truth], [moved**2, weight, weight**2]))
        if rows.cluster is not None:
            by_cluster.append(_summed([rows.group, rows.cluster], [moved, weight]))

    group, truth, *sums = map(np.concatenate, zip(*by_class, strict=True))
    group, _, squares, *weights = _summed([group, truth], sums)
    sizes = effective_count(*weights)
    parts = squares * ratio(sizes, sizes - 1, 1)
    variance = group_sums(group, parts, count)
    df = ratio(variance**2, group_sums(group, parts**2 / np.maximum(sizes - 1, 1), count), np.inf)
    units = group_sums(group, sizes, count)
    if by_cluster:
        *keys, moved, weight = map(np.concatenate, zip(*by_cluster, strict=True))
        variance, units = cluster_variance(Cells(keys), moved, weight, count)
        df, sizes = np.minimum(df, np.round(units - 1, 6)), np.minimum(sizes, units[group])
    # A small class that is ranked without fault shows no variance. So each class gets an unseen
    # row, on which the models disagree as much as they do on the rest.
    disagreement = np.minimum(ratio(group_sums(group, squares, count), unpaired, 1), 1)
    present = group_sums(group, sizes > 0, count)
    unseen = ratio(4 * group_sums(group, (sizes > 0) / (sizes + 2) ** 2, count), present**2, 0)
    value = _combined(first.value, second.value, -1)
    return Contrast(
        value=value,
        se=np.sqrt(variance),
        n_effective=units,
        test=paired_t(value, np.sqrt(variance + unseen * disagreement), df),
        reason=ONE_CLASS,
    )


def _summed(keys: Sequence[Ints], values: Sequence[Floats]) -> list[Array]:
    """The distinct keys, and then the totals of the values for each."""
    cells = Cells(keys)
    return [*cells.keys, *map(cells.sum, values)]


def _across_runs(within: Contrast, present: Bools) -> Contrast:
    """Each run is one paired observation. Runs that agree exactly must each pass their test."""
    mean = across_runs(
        Estimate(
            value=within.value,
            se=within.se,
            n_effective=within.n_effective,
            bounds=within.test.bounds,
            reason=within.reason,
        ),
        present,
    )
    df = np.asarray(mean.df)
    between = paired_t(mean.value, mean.se, df)

    def chosen(across: Floats, of_runs: Floats) -> Floats:
        weakest = np.where(present, of_runs.reshape(present.shape), 0).max(axis=1)
        return np.where(np.isfinite(df), across, weakest)

    above, below = (
        chosen(between.p_above, within.test.p_above),
        chosen(between.p_below, within.test.p_below),
    )
    return Contrast(
        value=mean.value,
        se=mean.se,
        n_effective=mean.n_effective,
        test=PairedTest(mean.bounds, above, below),
        reason=mean.reason,
    )
