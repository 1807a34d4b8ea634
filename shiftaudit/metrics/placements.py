"""Where each row's score falls among the other class's scores in its group.

AUC, its variance and average precision all follow from these placements. A score and its side are
packed into one integer, so without weights or clusters one plain sort does all the ordering, and
nothing else of the data's size is held.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shiftaudit.metrics.sampling import group_sums
from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints, ratio

#: Rows handled at a time: few enough to stay in the processor's cache.
_SLAB = 2**15


@dataclass(frozen=True, slots=True)
class Contest:
    """Some rows' scores for one class, whether each row is of it, and their groups."""

    score: Floats
    positive: Bools
    group: Ints


class Placements:
    """Per-group sums over the negatives (index 0) and the positives (index 1).

    A row's placement is the weight of the other side that scores above it, with ties as halves.
    """

    def __init__(
        self,
        contests: Sequence[Contest],
        count: int,
        weight: Floats | None,
        *,
        with_rows: bool,
        with_precision: bool,
    ) -> None:
        self._row_weight, self._with_precision = weight, with_precision
        self.weight, self.square_weight = np.zeros((2, 2, count))
        # Σ w·placement, Σ w²·placement and Σ w²·placement².
        self._total, self._square_total, self._square_squares = np.zeros((3, 2, count))
        #: Σ w·precision over the positives, each taken as the threshold.
        self.precision = np.zeros(count)
        keys, rows, edges = _sorted(contests, count, with_rows or weight is not None)
        self._of_rows = np.zeros(len(keys) * with_rows)
        for start, stop in _slabs(keys, edges):
            first, last = np.searchsorted(edges, [start, stop - 1], "right") - 1
            self._place(
                keys[start:stop],
                None if rows is None else rows[start:stop],
                edges[first + 1 : last + 1] - start,
                slice(first, last + 1),
            )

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

    def influence(self, positive: Bools, group: Ints) -> Floats:
        """How far each row moves its group's AUC, for each unit of its weight."""
        cell = positive * np.intp(len(self.precision)) + group
        scale = ratio(np.array([[1.0], [-1.0]]), self.weight.prod(axis=0), 0)
        return (self._of_rows - ratio(self._total, self.weight, 0).take(cell)) * scale.take(cell)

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
        of_positives = weight * positive
        # Each side's weight from the top of the group down to this run.
        so_far = [np.cumsum(weight - of_positives), np.cumsum(of_positives)]
        tied = np.flatnonzero((keys[1:] ^ keys[:-1]) == 1)
        group, before = None, self.weight[:, groups].copy()
        if len(group_starts):
            firsts = np.searchsorted(starts, group_starts)
            group = np.bincount(firsts, minlength=len(starts)).cumsum()
            before[:, 1:] = [-running[firsts - 1] for running in so_far]
            tied = tied[group[tied] == group[tied + 1]]
        for running, earlier in zip(so_far, before, strict=True):
            running += earlier[0] if group is None else earlier.take(group)

        def sums(runs: Ints, values: Floats) -> Floats:
            if group is None:
                return np.asarray(values.sum())
            return group_sums(group.take(runs), values, before.shape[1])

        sides = np.flatnonzero(~positive), np.flatnonzero(positive)
        if self._with_precision:
            misses, hits = (running.take(sides[1]) for running in so_far)
            precision = ratio(hits, hits + misses, 0) * weight.take(sides[1])
            self.precision[groups] += sums(sides[1], precision)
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
        if len(self._of_rows):
            self._of_rows[rows] = np.repeat(np.where(positive, *so_far), sizes)


def _sorted(
    contests: Sequence[Contest], count: int, with_rows: bool
) -> tuple[Ints, Ints | None, Ints]:
    """The keys by group and falling score, each one's row, and where each group starts."""
    sizes = np.array([sum(len(contest.score) for contest in contests)])
    if count > 1:
        sizes = sum((np.bincount(c.group, minlength=count) for c in contests), np.zeros(count, int))
    edges = np.append(0, np.cumsum(sizes))
    keys = np.empty(edges[-1], np.int64)
    rows = np.arange(edges[-1]) if with_rows else None
    free, done = edges[:-1].copy(), 0
    for packed, group in _packed(contests, max(_SLAB, 4 * count)):
        if count == 1:
            keys[done : done + len(packed)] = packed
        else:
            order, in_chunk = _order_by(group, count), np.bincount(group, minlength=count)
            places = np.repeat(free - np.cumsum(in_chunk) + in_chunk, in_chunk)
            places += np.arange(len(order))
            keys[places] = packed.take(order)
            if rows is not None:
                rows[places] = order + done
            free += in_chunk
        done += len(packed)
    for start, stop in pairwise(edges.tolist()):
        if rows is None:
            keys[start:stop].sort()
        else:
            order = keys[start:stop].argsort()
            keys[start:stop], rows[start:stop] = keys[start:stop][order], rows[start:stop][order]
    return keys, rows, edges


def _packed(contests: Sequence[Contest], chunk: int) -> Iterator[tuple[Ints, Ints]]:
    """Keys that sort as (−score, side) does, with their groups."""
    ends = [end(contest.score, initial=0) for contest in contests for end in (np.min, np.max)]
    # Under 2 in size, a float's bits leave one free. Scaling by a power of two changes no order.
    scale = math.ldexp(1, min(0, 1 - math.frexp(np.abs(ends).max())[1]))
    for contest in contests:
        for start in range(0, len(contest.score), chunk):
            span = slice(start, start + chunk)
            bits: Array = np.multiply(contest.score[span], scale, dtype=float).view(np.int64)
            if min(ends) < 0:
                bits = np.where(bits < 0, -(bits & (2**63 - 1)), bits)
            # The sign bit of −0.0 falls off the top here, so that it ties with 0.0.
            bits *= -2
            bits += contest.positive[span]
            yield bits, contest.group[span]


def _order_by(group: Ints, count: int) -> Ints:
    """Sorting the codes with their positions attached is several times quicker than argsort."""
    shift = len(group).bit_length()
    kind = np.uint32 if count << shift <= 2**32 else np.uint64
    tagged: Array = group.astype(kind)
    tagged <<= shift
    tagged += np.arange(len(group), dtype=kind)
    tagged.sort()
    tagged &= 2**shift - 1
    return tagged.astype(np.intp)


def _slabs(keys: Ints, edges: Ints) -> Iterator[tuple[int, int]]:
    """Stretches of about a slab that never part two equal scores of one group."""
    start = 0
    while start < len(keys):
        stop = min(start + _SLAB, len(keys))
        group_end = edges[np.searchsorted(edges, stop)]
        stop += int(np.searchsorted(keys[stop:group_end], keys[stop - 1] | 1, "right"))
        yield start, stop
        start = stop
