"""AUC and average precision: binary, or one class against the rest averaged over classes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from shiftaudit.metrics.counts import ONE_CLASS
from shiftaudit.metrics.estimate import Estimate, binomial_estimate
from shiftaudit.metrics.piles import Pile, Totals
from shiftaudit.metrics.ranks.placements import Placements, Statistic, Wanted, place
from shiftaudit.metrics.ranks.rows import RankedRows
from shiftaudit.metrics.ranks.shelf import Column, Shelf
from shiftaudit.metrics.sampling import cluster_variance, effective_count, group_sums
from shiftaudit.runtime.arrays import Floats, ratio
from shiftaudit.runtime.parallel import Workers
from shiftaudit.stats.intervals import Bounds, newcombe_auc_bounds, t_bounds


@dataclass(frozen=True, slots=True)
class _Spread:
    #: Of AUC.
    variance: Floats
    #: The effective numbers of negatives and of positives.
    sizes: Floats
    df: Floats | None = None


class Ranking:
    """How well the scores rank the rows of each of `count` groups, once `rank` has been called.

    With several classes, each group averages over those that it has rows both in and out of.
    """

    def __init__(self, parts: Sequence[RankedRows], count: int, wanted: Wanted) -> None:
        self.parts, self.count = parts, count
        self._classes, self._variance = np.zeros((2, count))
        self._inverse_sizes = np.zeros((2, count))
        self._totals = {statistic: np.zeros(count) for statistic in wanted.statistics}
        # What gives each part's influences, summed over the classes.
        self._influences: dict[Statistic, list[Callable[[], Floats]]] = {
            statistic: [] for statistic in wanted.traced
        }

    def group(self, part: int) -> Column | None:
        return None if self.count == 1 else self.parts[part].group

    def add_class(self, placed: Placements, positives: Sequence[Column], workers: Workers) -> None:
        sizes = effective_count(placed.weight, placed.square_weight)
        self._classes += placed.defined
        self._variance += (placed.variances * ratio(sizes, sizes - 1, 1)).sum(axis=0)
        self._inverse_sizes += ratio(placed.defined, sizes, 0)
        for statistic, total in self._totals.items():
            total += placed.value(statistic)
        for statistic, earlier in self._influences.items():
            own: Iterable[Callable[[], Floats]] = [
                partial(placed.influence, statistic, part, positive, self.group(part))
                for part, positive in enumerate(positives)
            ]
            if earlier:
                own = workers.stream(partial(_summed, Shelf()), zip(earlier, own, strict=True))
            self._influences[statistic] = list(own)

    def value(self, statistic: Statistic) -> Floats:
        return np.minimum(ratio(self._totals[statistic], self._classes), 1)

    def influences(self, statistic: Statistic) -> Iterator[Floats]:
        """Part by part, how far each row moves its group's value for each unit of its weight."""
        share = ratio(np.ones(1), self._classes, 0)
        for part, summed in zip(self.parts, self._influences[statistic], strict=True):
            yield summed() * share.take(part.group[:]) if len(part.scores) > 1 else summed()

    def estimate(self, statistic: Statistic) -> Estimate:
        """For AUC, the wider of DeLong's and Newcombe's bounds: each alone fails somewhere near 1.
        For average precision, binomial bounds on the positives (Boyd, Eng and Page 2013)."""
        value, spread = self.value(statistic), self._spread
        se, (negatives, positives) = np.sqrt(spread.variance), spread.sizes
        if statistic == "average_precision":
            return replace(binomial_estimate(value, positives, spread.df), reason=ONE_CLASS)

        def bounds(tail: float) -> Bounds:
            low, high = t_bounds(value, se, spread.df, tail)
            score_low, score_high = newcombe_auc_bounds(value, positives, negatives, tail)
            return np.minimum(low, score_low), np.maximum(high, score_high)

        size = negatives + ratio(positives, self._classes)
        return Estimate(value=value, se=se, n_effective=size, bounds=bounds, reason=ONE_CLASS)

    @cached_property
    def _spread(self) -> _Spread:
        # Harmonic totals, so that the rarest class sets how much is known.
        negatives, positives = ratio(self._classes, self._inverse_sizes)
        sizes = np.stack([negatives, positives * self._classes])
        variance = ratio(self._variance, self._classes**2)
        if not _rows_interact(self.parts):
            return _Spread(variance, sizes)
        several, squares = len(self.parts[0].scores) > 1, np.zeros(self.count)
        clusters = Pile[Totals]()
        for part, influence in zip(self.parts, self.influences("auc"), strict=True):
            group, weight = part.group[:], None if part.weight is None else part.weight[:]
            moved = influence if weight is None else influence * weight
            if several:
                squares += group_sums(group, moved**2, self.count)
            if part.cluster is not None:
                clusters.add(Totals.of([group, part.cluster[:]], [moved, weight]))
        spread = _Spread(squares if several else variance, sizes)
        if not clusters:
            return spread
        return _with_clusters(spread, *cluster_variance(Totals.merged(clusters), self.count))


def _summed(shelf: Shelf, terms: Iterable[Callable[[], Floats]]) -> Callable[[], Floats]:
    """Worked out now, so that no class's placements are kept."""
    one, other = (term() for term in terms)
    total = shelf.put(one + other)
    return lambda: total[:]


def _rows_interact(parts: Sequence[RankedRows]) -> bool:
    """Whether the variance needs each row's own influence on AUC."""
    return len(parts[0].scores) > 1 or parts[0].cluster is not None


def _with_clusters(alone: _Spread, variance: Floats, units: Floats) -> _Spread:
    df = np.maximum(np.round(units - 1, 6), 0)
    # A perfect ranking hides how alike a cluster's rows are, so assume that they agree.
    at_worst = ratio(alone.sizes.sum(axis=0), units)
    known = (alone.variance > 1e-14) & (df > 0)
    design_effect = np.where(known, ratio(variance, alone.variance), at_worst)
    sizes = np.maximum(alone.sizes / np.maximum(design_effect, 1), 1)
    return _Spread(np.where(df > 0, variance, np.nan), sizes, df)


def rank(
    divisions: Sequence[tuple[Sequence[RankedRows], int]], wanted: Wanted, workers: Workers
) -> list[Ranking]:
    """The same rows in several ways of dividing them, each with its number of groups."""
    parts, counts = divisions[0][0], [count for _, count in divisions]
    if _rows_interact(parts):
        wanted = replace(wanted, traced={*wanted.traced, "auc"})
    rankings = [Ranking(own, count, wanted) for own, count in divisions]
    for code in range(len(parts[0].scores)):
        contests = [
            part.contest(code, [ranking.group(number) for ranking in rankings])
            for number, part in enumerate(parts)
        ]
        for ranking, placed in zip(rankings, place(contests, counts, wanted, workers), strict=True):
            ranking.add_class(placed, [contest.positive for contest in contests], workers)
    return rankings
