"""Batches as streams that are near normal: of location, spread, shares of rows, and errors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from statistics import NormalDist

import numpy as np

from shiftaudit.runtime.arrays import Floats, Ints, ratio
from shiftaudit.stats.sequential.cusum import REFERENCE_PARTS
from shiftaudit.stats.sequential.readings import Readings

_QUANTILES = 64
#: Half the spacing of float32 values, relative to their size.
_FLOAT32_ROUNDING = 2.0**-24
#: Enough, in simulation, for errors as heavy-tailed as Student's t with 3 degrees of freedom.
_OUTLIER_DISCOUNT = 4
#: Columns without ties all have the same ranks.
_normal_quantile = lru_cache(4096)(NormalDist().inv_cdf)


class RankScale:
    """Scores values by their rank in a reference, so that outliers and skew do no harm.

    Values fall in cells: at one of the reference's quantiles, or between two. A value that many
    rows share thus has a cell to itself, and a constant column can still be seen to move.
    """

    def __init__(self, reference: Floats) -> None:
        """`reference` is sorted, has no NaN and is not empty."""
        size = len(reference)
        picked = reference[np.linspace(0, size - 1, _QUANTILES + 1).astype(int)]
        edges = np.unique(picked[np.isfinite(picked)])
        gaps = np.diff(edges, prepend=-np.inf, append=np.inf)
        # Saving a column as float32 must not move a tied value out of its cell.
        blur = np.minimum(np.abs(edges) * _FLOAT32_ROUNDING, np.minimum(gaps[:-1], gaps[1:]) / 4)
        cuts = np.column_stack([edges - blur, np.nextafter(edges + blur, np.inf)])
        # No value sorts before the first cut, and every value before the last.
        self._cuts = np.concatenate([[-np.inf], cuts.ravel(), [np.nan]])
        counts = self._count([reference])[0]
        midranks = (counts.cumsum() - counts / 2 + 0.5) / (size + 1)
        self._scores = np.array(list(map(_normal_quantile, midranks.tolist())))

        shares = counts / size
        distances = np.abs(self._scores[:, None] - self._scores) @ shares
        effects = np.stack([self._scores, 2 * distances])
        effects -= (effects @ shares)[:, None]
        self._row_variance = effects**2 @ shares
        self._step = np.abs(effects).max(axis=1)

    def read(self, batches: Sequence[Floats]) -> Readings:
        """Two streams from sorted batches without NaN: the mean score, and the spread of scores.

        Spread is the mean distance between two rows' scores, whose expected value depends
        neither on the batch's size nor, to first order, on its location.
        """
        counts = self._count(batches)
        rows = counts.sum(axis=1)
        below = counts.cumsum(axis=1)[:, :-1]
        straddling = below * (rows[:, None] - below)
        # Row sums, unlike matrix products, round alike however many batches are read at once.
        location = ratio((counts * self._scores).sum(axis=1), rows)
        spread = ratio((straddling * np.diff(self._scores)).sum(axis=1), rows * (rows - 1) / 2)
        return Readings(
            value=np.column_stack([location, spread]),
            rows=np.column_stack([rows, rows]).astype(float),
            row_variance=np.tile(self._row_variance, (len(batches), 1)),
            step=self._step,
            two_sided=np.ones(2, dtype=bool),
        )

    def _count(self, batches: Sequence[Floats]) -> Ints:
        below = np.array([batch.searchsorted(self._cuts) for batch in batches], dtype=np.int64)
        return np.diff(below.reshape(-1, len(self._cuts)))


def read_shares(hits: Ints, rows: Ints) -> Readings:
    """One stream for each column of `hits`: the share of a batch's rows that it counts."""
    totals = np.broadcast_to(rows[:, None], hits.shape).astype(float)
    shares = ratio(hits, totals)
    return Readings(
        value=shares,
        rows=totals,
        row_variance=shares * (1 - shares),
        step=np.ones(hits.shape[1]),
        two_sided=np.ones(hits.shape[1], dtype=bool),
    )


def tamed_errors(errors: Readings, *, squared: bool) -> Readings:
    """Errors that have no ceiling, rid of the long tail that would raise false alarms.

    A cube root evens out their skew. A batch whose error comes from one or two wild rows shows it
    by an unusually large standard error, and is marked down by the excess.
    """
    size = np.sqrt(errors.value) if squared else errors.value
    noise = ratio(np.sqrt(errors.row_variance), errors.value) / (2 if squared else 1)
    early = noise[:REFERENCE_PARTS]
    usual = np.nanmedian(np.where(np.isnan(early).all(axis=0), np.inf, early), axis=0)
    excess = np.fmax(noise - usual, 0) / np.sqrt(np.maximum(errors.rows, 1))
    roots = np.cbrt(size * np.exp(-_OUTLIER_DISCOUNT * excess))
    first = roots[np.isfinite(roots).argmax(axis=0), np.arange(roots.shape[1])]
    return replace(
        errors, value=3 * roots, row_variance=(noise * roots) ** 2, step=np.nan_to_num(first)
    )
