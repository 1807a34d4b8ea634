"""AUC and average precision: binary, or one class against the rest averaged over classes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.metrics.counts import ONE_CLASS
from shiftaudit.metrics.estimate import Estimate, Influence, binomial_estimate
from shiftaudit.metrics.placements import Contest, Placements
from shiftaudit.metrics.precisions import precision_influence
from shiftaudit.metrics.sampling import cluster_variance, effective_count, group_sums
from shiftaudit.runtime.arrays import Array, Floats, Ints, ratio
from shiftaudit.runtime.combinations import Cells
from shiftaudit.stats.intervals import Bounds, newcombe_auc_bounds, t_bounds


@dataclass(frozen=True, slots=True, kw_only=True)
class RankedRows:
    """What rank metrics must keep of each row, as they have no tally."""

    score: Floats
    truth: Ints
    group: Ints
    weight: Floats | None
    cluster: Ints | None


class Ranking:
    """How well the scores rank the rows of each group.

    With several classes, each group averages over those that it has rows both in and out of.
    """

    def __init__(
        self,
        parts: Sequence[RankedRows],
        count: int,
        *,
        with_precision: bool,
        with_influence: bool = False,
    ) -> None:
        self._parts, self._count, self._with_influence = parts, count, with_influence
        self._weight = _joined([part.weight for part in parts])
        cluster = _joined([part.cluster for part in parts])
        several = parts[0].score.ndim == 2
        # Only where rows' influences interact is each row's own placement needed.
        by_row = several or cluster is not None or with_influence
        self._group = _joined([part.group for part in parts]) if by_row else None
        self._influence = np.zeros(0 if self._group is None else len(self._group))
        self._on_precision = np.zeros(len(self._influence) * (with_influence and with_precision))
        self._classes, self._auc, self._precision = np.zeros((3, count))
        self._variance: Floats = np.zeros(count)
        self._inverse_sizes = np.zeros((2, count))
        for code in range(parts[0].score.shape[1]) if several else (1,):
            self._add_class(code, with_precision)

        # Harmonic totals, so that the rarest class sets how much is known.
        negatives, positives = ratio(self._classes, self._inverse_sizes)
        self._sizes = np.stack([negatives, positives * self._classes])
        self._variance = ratio(self._variance, self._classes**2)
        self._df: Floats | None = None
        if self._group is not None and (several or cluster is not None):
            influence = self._influence * ratio(np.ones(1), self._classes, 0)[self._group]
            if self._weight is not None:
                influence *= self._weight
            if several:
                self._variance = group_sums(self._group, influence**2, count)
            if cluster is not None:
                self._allow_for(Cells([self._group, cluster]), influence)

    def _add_class(self, code: int, with_precision: bool) -> None:
        contests = [
            Contest(p.score[:, code] if p.score.ndim == 2 else p.score, p.truth == code, p.group)
            for p in self._parts
        ]
        placed = Placements(
            contests,
            self._count,
            self._weight,
            with_rows=self._group is not None,
            with_precision=with_precision,
        )
        defined = placed.weight.min(axis=0) > 0
        sizes = effective_count(placed.weight, placed.square_weight)
        self._classes += defined
        self._auc += placed.auc
        self._precision += ratio(placed.precision, placed.weight[1], 0) * defined
        self._variance += (placed.variances * ratio(sizes, sizes - 1, 1)).sum(axis=0)
        self._inverse_sizes += ratio(defined, sizes, 0)
        if self._group is not None:
            positive = np.concatenate([contest.positive for contest in contests])
            self._influence += placed.influence(positive, self._group)
            if self._with_influence and with_precision:
                score = np.concatenate([contest.score for contest in contests])
                whole = Contest(score, positive, self._group)
                moved = precision_influence(whole, self._count, self._weight)
                self._on_precision += moved * defined[self._group]

    def _averaged(self, of_rows: Floats) -> Influence | None:
        slope = ratio(np.ones(1), self._classes, 0)
        return Influence({(): of_rows}, slope=slope) if self._with_influence else None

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
        found = Estimate(value=value, se=se, n_effective=size, bounds=bounds, reason=ONE_CLASS)
        return replace(found, influence=self._averaged(self._influence))

    def average_precision(self) -> Estimate:
        """Binomial bounds over the positives, after Boyd, Eng and Page (2013)."""
        value = np.minimum(ratio(self._precision, self._classes), 1)
        found = binomial_estimate(value, self._sizes[1], self._df)
        return replace(found, reason=ONE_CLASS, influence=self._averaged(self._on_precision))


def _joined(parts: Sequence[Array | None]) -> Array | None:
    present = [part for part in parts if part is not None]
    return np.concatenate(present) if present else None
