"""The paired difference in any metric, from how far each row moves each model's estimate."""

from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.metrics.catalogue import Metric, Ranked, Tallied
from shiftaudit.metrics.counts import ONE_CLASS
from shiftaudit.metrics.estimate import Estimate, across_runs
from shiftaudit.metrics.influences import influence_of, per_cell
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.pairs import joint_powers, own_part
from shiftaudit.metrics.piles import Pile, Totals
from shiftaudit.metrics.sampling import Sample, cluster_variance, effective_count, group_sums
from shiftaudit.metrics.tally import Powers, Tally
from shiftaudit.runtime.arrays import Bools, Floats, ratio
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
        found = _of_ranks(pairing, count * runs, metric)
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
    width = metric.scale.width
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


def _of_ranks(pairing: Pairing, count: int, metric: Metric) -> Contrast:
    """For AUC without weights or clusters, the variance is DeLong's."""
    assert isinstance(metric.method, Ranked)
    statistic = metric.method.statistic
    first, second = (
        ledger.ranking_of(count, [metric], paired=True)
        for ledger in (pairing.first, pairing.second)
    )
    by_class, by_cluster = Pile[Totals](), Pile[Totals]()
    for rows, before, after in zip(
        first.parts, first.influences(statistic), second.influences(statistic), strict=True
    ):
        group, weight, square_weight = rows.group[:], None, None
        if rows.weight is not None:
            weight = rows.weight[:]
            before, after, square_weight = before * weight, after * weight, weight**2
        moved = after - before
        values = [moved**2, before**2 + after**2, weight, square_weight]
        by_class.add(Totals.of([group, rows.truth[:]], values))
        if rows.cluster is not None:
            by_cluster.add(Totals.of([group, rows.cluster[:]], [moved, weight]))

    classes = Totals.merged(by_class)
    group, sizes = classes.keys[0], effective_count(*classes.sums[2:])
    # Where a ranking has no fault, rounding must not pass for a variance.
    squares, unpaired = (x * (x * sizes > (10 * _ROUNDING) ** 2) for x in classes.sums[:2])
    parts = squares * ratio(sizes, sizes - 1, 1)
    variance = group_sums(group, parts, count)
    df = ratio(variance**2, group_sums(group, parts**2 / np.maximum(sizes - 1, 1), count), np.inf)
    units = group_sums(group, sizes, count)
    if by_cluster:
        variance, units = cluster_variance(Totals.merged(by_cluster), count)
        df, sizes = np.minimum(df, np.round(units - 1, 6)), np.minimum(sizes, units[group])
    # A small class that is ranked without fault shows no variance. So each class gets an unseen
    # row, on which the models disagree as much as they do on the rest.
    disagreement = ratio(group_sums(group, squares, count), group_sums(group, unpaired, count), 1)
    present = group_sums(group, sizes > 0, count)
    unseen = ratio(4 * group_sums(group, (sizes > 0) / (sizes + 2) ** 2, count), present**2, 0)
    value = _combined(first.value(statistic), second.value(statistic), -1)
    return Contrast(
        value=value,
        se=np.sqrt(variance),
        n_effective=units,
        test=paired_t(value, np.sqrt(variance + unseen * np.minimum(disagreement, 1)), df),
        reason=ONE_CLASS,
    )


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
