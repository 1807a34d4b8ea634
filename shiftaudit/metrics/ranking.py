"""AUC and average precision: binary, or one class against the rest averaged over classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.metrics.counts import ONE_CLASS
from shiftaudit.metrics.estimate import Estimate, binomial_estimate
from shiftaudit.metrics.ordering import RankedRows
from shiftaudit.metrics.placements import Placements
from shiftaudit.metrics.sampling import cluster_variance, effective_count, group_sums
from shiftaudit.runtime.arrays import Array, Floats, Ints, ratio
from shiftaudit.runtime.combinations import Cells
from shiftaudit.stats.intervals import Bounds, newcombe_auc_bounds, t_bounds


class Ranking:
    """How well the scores rank the rows of each group.

    With several classes, each group averages over those that it has rows both in and out of.
    """

    def __init__(self, parts: Sequence[RankedRows], count: int, *, with_precision: bool) -> None:
        self._count, self._weight = count, _joined(parts, "weight")
        cluster, several = _joined(parts, "cluster"), parts[0].score.ndim == 2
        # Only where rows' influences interact is each row's own placement needed.
        self._group = _joined(parts, "group") if several or cluster is not None else None
        self._influence = np.zeros(0 if self._group is None else len(self._group))
        self._classes, self._auc, self._precision = np.zeros((3, count))
        self._variance: Floats = np.zeros(count)
        self._inverse_sizes = np.zeros((2, count))
        for contests in _contests(parts):
            self._add_class(contests, with_precision)

        # Harmonic totals, so that the rarest class sets how much is known.
        negatives, positives = ratio(self._classes, self._inverse_sizes)
        self._sizes = np.stack([negatives, positives * self._classes])
        self._variance = ratio(self._variance, self._classes**2)
        self._df: Floats | None = None
        if self._group is not None:
            influence = self._influence * ratio(np.ones(1), self._classes, 0)[self._group]
            if self._weight is not None:
                influence *= self._weight
            if several:
                self._variance = group_sums(self._group, influence**2, count)
            if cluster is not None:
                self._allow_for(Cells([self._group, cluster]), influence)

    def _add_class(self, contests: Sequence[RankedRows], with_precision: bool) -> None:
        placed = Placements(
            contests,
            self._count,
            self._weight,
            with_precision=with_precision,
            influence_on=None if self._group is None else "auc",
        )
        sizes = effective_count(placed.weight, placed.square_weight)
        self._classes += placed.defined
        self._auc += placed.auc
        self._precision += placed.precision
        self._variance += (placed.variances * ratio(sizes, sizes - 1, 1)).sum(axis=0)
        self._inverse_sizes += ratio(placed.defined, sizes, 0)
        self._influence += placed.influence

    def _allow_for(self, clusters: Cells, influence: Floats) -> None:
        variance, units = cluster_variance(clusters, influence, self._weight, self._count)
        self._df = np.maximum(np.round(units - 1, 6), 0)
        # A perfect ranking hides how alike a cluster's rows are, so assume that they agree.
        at_worst = ratio(self._sizes.sum(axis=0), units)
        known = (self._variance > 1e-14) & (self._df > 0)
        design_effect = np.where(known, ratio(variance, self._variance), at_worst)
        self._sizes = np.maximum(self._sizes / np.maximum(design_effect, 1), 1)
        self._variance = np.where(self._df > 0, variance, np.nan)

    def auc(self) -> Estimate:
        """The wider of DeLong's and Newcombe's bounds: each alone fails somewhere near 1."""
        value, se = ratio(self._auc, self._classes), np.sqrt(self._variance)
        negatives, positives = self._sizes

        def bounds(tail: float) -> Bounds:
            low, high = t_bounds(value, se, self._df, tail)
            score_low, score_high = newcombe_auc_bounds(value, positives, negatives, tail)
            return np.minimum(low, score_low), np.maximum(high, score_high)

        size = negatives + ratio(positives, self._classes)
        return Estimate(value=value, se=se, n_effective=size, bounds=bounds, reason=ONE_CLASS)

    def average_precision(self) -> Estimate:
        """Binomial bounds over the positives, after Boyd, Eng and Page (2013)."""
        value = np.minimum(ratio(self._precision, self._classes), 1)
        return replace(binomial_estimate(value, self._sizes[1], self._df), reason=ONE_CLASS)


@dataclass(frozen=True, slots=True)
class RankInfluence:
    """Each group's AUC or average precision, and how far each row moves it."""

    value: Floats
    #: The classes that each group averages over.
    classes: Floats
    #: For each unit of a row's weight, summed over those classes.
    of_rows: Floats

    @classmethod
    def of(cls, parts: Sequence[RankedRows], count: int, *, on_precision: bool) -> "RankInfluence":
        weight, (total, classes), of_rows = _joined(parts, "weight"), np.zeros((2, count)), None
        for contests in _contests(parts):
            placed = Placements(
                contests,
                count,
                weight,
                with_precision=on_precision,
                influence_on="precision" if on_precision else "auc",
                frugal=True,
            )
            total += placed.precision if on_precision else placed.auc
            classes += placed.defined
            of_rows = placed.influence if of_rows is None else of_rows + placed.influence
        return cls(np.minimum(ratio(total, classes), 1), classes, np.asarray(of_rows))

    def at(self, rows: slice, group: Ints) -> Floats:
        """The influence of these rows, whose groups are `group`."""
        return ratio(self.of_rows[rows], self.classes.take(group), 0)


def _contests(parts: Sequence[RankedRows]) -> Iterator[list[RankedRows]]:
    """Each class against the rest; a binary task is one such contest already."""
    if parts[0].score.ndim == 1:
        yield [RankedRows(score=p.score, truth=p.truth, group=p.group) for p in parts]
        return
    for code in range(parts[0].score.shape[1]):
        yield [
            RankedRows(score=p.score[:, code], truth=(p.truth == code).view(np.int8), group=p.group)
            for p in parts
        ]


def _joined(parts: Sequence[RankedRows], name: str) -> Array | None:
    """One column of all the parts, if they have it."""
    pieces = [getattr(part, name) for part in parts]
    return None if pieces[0] is None else np.concatenate(pieces)
