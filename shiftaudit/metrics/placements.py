"""Where each row's score falls among the other class's scores in its group.

AUC, its variance and average precision all follow from these placements.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from shiftaudit.metrics.ordering import RankedRows, bands, chunks, in_order, slabs
from shiftaudit.metrics.sampling import group_sums
from shiftaudit.runtime.arrays import Bools, Floats, Ints, ratio

#: Rows handled at a time: few enough to stay in the processor's cache.
_SLAB = 2**15


class Placements:
    """Per-group sums over the negatives (index 0) and the positives (index 1).

    A row's placement is the weight of the other side that scores above it, with ties as halves.
    """

    def __init__(
        self,
        parts: Sequence[RankedRows],
        count: int,
        weight: Floats | None,
        *,
        with_precision: bool,
        influence_on: Literal["auc", "precision"] | None = None,
        frugal: bool = False,
    ) -> None:
        """The parts' truth is 1 for a positive and 0 for a negative. `frugal` spends a little
        time, and the influence's last digits, to save memory."""
        self._row_weight, self._with_precision = weight, with_precision
        self._influence_on = influence_on
        self.weight, self.square_weight = np.zeros((2, 2, count))
        # Σ w·placement, Σ w²·placement and Σ w²·placement².
        self._total, self._square_total, self._square_squares = np.zeros((3, 2, count))
        # Over the positives, each taken as the threshold: Σ w·precision, and how fast that falls
        # with the weight of a negative above them all and rises with that of a positive.
        self._precision, self._pulls = np.zeros(count), np.zeros((2, count))
        # Weights may be too large or too small for a float32.
        kind = np.float32 if frugal and weight is None else np.float64
        #: How far each row moves its group's metric, for each unit of its weight.
        self.influence: Floats = np.zeros(sum(map(len, parts)) if influence_on else 0, kind)
        if influence_on or weight is not None:
            # For a single group, bands are also the quicker.
            least = max(8 * _SLAB, 256 * count) if frugal or count == 1 else None
            for band, rows in bands(parts, least):
                self._place_all(*in_order(band, count, rows, _SLAB))
        else:
            self._place_all(*in_order(parts, count, None, _SLAB))
        if influence_on:
            self._centre(parts)

    @property
    def defined(self) -> Bools:
        return np.asarray(self.weight.min(axis=0) > 0)

    @property
    def precision(self) -> Floats:
        """Average precision; 0 where a side has no weight."""
        return ratio(self._precision, self.weight[1], 0) * self.defined

    @property
    def auc(self) -> Floats:
        """0 where a side has no weight."""
        return np.clip(ratio(self._total[0], self.weight.prod(axis=0), 0), 0, 1)

    @property
    def variances(self) -> Floats:
        """What each side adds to the variance of AUC, as DeLong has it."""
        mean = ratio(self._total, self.weight, 0)
        scatter = self._square_squares - mean * (2 * self._square_total - mean * self.square_weight)
        return ratio(np.maximum(scatter, 0), self.weight.prod(axis=0) ** 2, 0)

    def _centre(self, parts: Sequence[RankedRows]) -> None:
        """Adds to each row's influence what only its whole group could tell."""
        if self._influence_on == "auc":
            centre = ratio(self._total, self.weight, 0)
            scale = ratio(np.array([[1.0], [-1.0]]), self.weight.prod(axis=0), 0)
        else:
            centre = np.stack([self._pulls[0], self.precision - self._pulls[1]])
            scale = np.tile(ratio(self.defined, self.weight[1], 0), 2)
        for span, rows in chunks(parts, _SLAB):
            cell = rows.truth * np.intp(len(self._precision)) + rows.group
            self.influence[span] = (self.influence[span] - centre.take(cell)) * scale.take(cell)

    def _place_all(self, keys: Ints, rows: Ints | None, edges: Ints) -> None:
        """Rows that score under all those of their group that have been placed."""
        for start, stop in slabs(keys, edges, _SLAB):
            first, last = np.searchsorted(edges, [start, stop - 1], "right") - 1
            self._place(
                keys[start:stop],
                None if rows is None else rows[start:stop],
                edges[first + 1 : last + 1] - start,
                slice(first, last + 1),
            )

    def _place(self, keys: Ints, rows: Ints | None, group_starts: Ints, groups: slice) -> None:
        """Works on runs of rows that share a group, a score and a side."""
        begins = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], out=begins[1:-1])
        begins[group_starts] = True
        bounds = np.flatnonzero(begins)
        starts, sizes = bounds[:-1], np.diff(bounds)
        keys = keys if len(starts) == len(keys) else keys.take(starts)
        weight = square_weight = sizes.astype(float)
        if self._row_weight is not None and rows is not None:
            of_rows = self._row_weight.take(rows)
            weight, square_weight = (np.add.reduceat(w, starts) for w in (of_rows, of_rows**2))

        positive = (keys & 1).astype(bool)
        tied = np.flatnonzero((keys[1:] ^ keys[:-1]) == 1)
        group, firsts = None, np.searchsorted(starts, group_starts)
        if len(firsts):
            group = np.bincount(firsts, minlength=len(starts)).cumsum()
            tied = tied[group[tied] == group[tied + 1]]

        def running(values: Floats, before: Floats) -> Floats:
            """The total from the top of the group down to each run."""
            totals = np.cumsum(values)
            if group is None:
                totals += before[groups]
            else:
                totals += (before[groups] - np.append(0, totals[firsts - 1])).take(group)
            return totals

        def sums(runs: Ints, values: Floats) -> Floats:
            if group is None:
                return np.asarray(values.sum())
            return group_sums(group.take(runs), values, len(firsts) + 1)

        of_positives = weight * positive
        so_far = list(map(running, (weight - of_positives, of_positives), self.weight))
        sides = np.flatnonzero(~positive), np.flatnonzero(positive)
        if self._with_precision:
            misses, hits = (each.take(sides[1]) for each in so_far)
            precision = ratio(hits, hits + misses, 0)
            self._precision[groups] += sums(sides[1], precision * weight.take(sides[1]))
        if self._influence_on == "precision":
            # A row changes the precision at every threshold but those above it, and a positive
            # row is also one of the thresholds that are averaged.
            pull, pulls = ratio(weight.take(sides[1]), hits + misses, 0), np.zeros((2, len(keys)))
            pulls[:, sides[1]] = pull * precision, pull * (1 - precision)
            moved, spared = np.stack(list(map(running, pulls, self._pulls))) - pulls
            moved[sides[1]] = precision - spared.take(sides[1])
            self.influence[rows] = np.repeat(moved, sizes)
            for total, own in zip(self._pulls, pulls, strict=True):
                total[groups] += sums(sides[1], own.take(sides[1]))
        # In a tie the negatives come first, and each side has half of the other above it.
        so_far[0][tied + 1] -= weight[tied] / 2
        so_far[1][tied] += weight[tied + 1] / 2
        for side, runs in enumerate(sides):
            placement, own = so_far[1 - side].take(runs), weight.take(runs)
            squared = own if square_weight is weight else square_weight.take(runs)
            self.weight[side, groups] += sums(runs, own)
            self.square_weight[side, groups] += sums(runs, squared)
            self._total[side, groups] += sums(runs, own * placement)
            self._square_total[side, groups] += sums(runs, moment := squared * placement)
            self._square_squares[side, groups] += sums(runs, moment * placement)
        if self._influence_on == "auc":
            self.influence[rows] = np.repeat(np.where(positive, *so_far), sizes)
