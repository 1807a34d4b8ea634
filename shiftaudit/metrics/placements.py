"""Where each row's score falls among the other class's scores in its group.

AUC, its variance and average precision all follow from these placements. Without weights or
clusters only the scores are sorted, and nothing else of the data's size is held.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shiftaudit.metrics.sampling import group_sums
from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints, ratio

#: Rows handled at a time: few enough to stay in the processor's cache.
_SLAB = 2**14
_CHUNK = 2**18
#: Smaller groups are sorted together, since a Python loop over them would dominate.
_LARGE_GROUP = 2**12


@dataclass(frozen=True, slots=True)
class Contest:
    """Some rows' scores for one class, whether each row is of it, and their groups."""

    score: Floats
    positive: Bools
    group: Ints


class Placements:
    """Per-group sums over the negatives (index 0) and the positives (index 1).

    A row's placement is the weighted share of the other side that it is ranked correctly
    against, with ties as halves.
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
        #: Σ w·placement, Σ w²·placement and Σ w²·placement².
        self.total, self.square_total, self.square_squares = np.zeros((3, 2, count))
        #: Σ w·precision over the positives, each taken as the threshold.
        self.precision = np.zeros(count)
        scores, rows, starts = _arrange(contests, count, with_rows or weight is not None)
        self.of_rows = np.zeros(len(scores)) if with_rows else None
        for first, stop in _batches(np.diff(starts[0]) + np.diff(starts[1])):
            self._place(scores, rows, starts[:, first : stop + 1], slice(first, stop))

    def _place(self, scores: Floats, rows: Ints | None, starts: Ints, groups: slice) -> None:
        spans = [slice(side[0], side[-1]) for side in starts]
        keys: Sequence[Array] = [scores[span] for span in spans]
        if starts.shape[1] > 2:
            keys = _keys_by_group_then_score(keys, np.diff(starts))
        sides = [
            _Side(key, side - side[0], None if rows is None else rows[span], self._row_weight)
            for key, side, span in zip(keys, starts, spans, strict=True)
        ]
        for positive, (own, other) in enumerate([sides, sides[::-1]]):
            self.weight[positive, groups] = own.group_weight
            for start in range(0, len(own.keys), _SLAB):
                self._place_slab(own, other, slice(start, start + _SLAB), positive, groups)

    def _place_slab(
        self, own: "_Side", other: "_Side", slab: slice, positive: int, groups: slice
    ) -> None:
        keys = own.keys[slab]
        group = own.group_of(slab)
        below, up_to = other.weight_around(keys)
        beaten = (below + up_to) * 0.5 - other.weight_before[group]
        placement = beaten * ratio(np.ones(1), other.group_weight, 0)[group]
        if not positive:
            placement = 1 - placement
        if self.of_rows is not None and own.rows is not None:
            self.of_rows[own.rows[slab]] = placement

        def sums(values: Floats) -> Floats:
            if isinstance(group, int):
                return np.asarray(values.sum())
            return group_sums(group, values, len(own.group_weight))

        weight = None if own.weight is None else own.weight[slab]
        weighted = placement if weight is None else weight * placement
        total = sums(weighted)
        self.total[positive, groups] += total
        self.square_total[positive, groups] += total if weight is None else sums(weight * weighted)
        self.square_squares[positive, groups] += sums(weighted * weighted)
        if weight is None:
            self.square_weight[positive, groups] = own.group_weight
        else:
            self.square_weight[positive, groups] += sums(weight * weight)
        if positive and self._with_precision:
            hits = own.weight_before[group + 1] - own.weight_around(keys)[0]
            precision = ratio(hits, hits + other.weight_before[group + 1] - below, 0)
            self.precision[groups] += sums(precision if weight is None else weight * precision)


class _Side:
    """The positives or the negatives of some groups, sorted by group and score."""

    def __init__(self, keys: Array, starts: Ints, rows: Ints | None, weight: Floats | None) -> None:
        if rows is None:
            keys.sort()
        else:
            order = np.argsort(keys)
            keys, rows = keys[order], rows[order]
        self.keys, self.starts, self.rows = keys, starts, rows
        self.weight = None if weight is None else weight[rows]
        self._running = None if self.weight is None else np.append(0.0, np.cumsum(self.weight))
        self.weight_before = self._weight_of_first(starts)
        self.group_weight = np.diff(self.weight_before)

    def _weight_of_first(self, number: Ints) -> Array:
        return number if self._running is None else self._running[number]

    def group_of(self, slab: slice) -> Ints | int:
        if len(self.starts) == 2:
            return 0
        sizes: Array = np.diff(np.clip(self.starts, slab.start, slab.stop))
        return np.repeat(np.arange(len(sizes)), sizes)

    def weight_around(self, keys: Array) -> tuple[Array, Array]:
        """The weight strictly below each of the sorted `keys`, and up to and including it."""
        first = np.searchsorted(self.keys, keys[0], "left")
        near = self.keys[first : np.searchsorted(self.keys, keys[-1], "right")]
        left = np.searchsorted(near, keys, "left")
        below = self._weight_of_first(left + first)
        if not len(near):
            return below, below
        tied = np.flatnonzero(near.take(left, mode="clip") == keys)
        if not len(tied):
            return below, below
        left[tied] = np.searchsorted(near, keys[tied], "right")
        return below, self._weight_of_first(left + first)


def _arrange(
    contests: Sequence[Contest], count: int, with_rows: bool
) -> tuple[Floats, Ints | None, Ints]:
    """The scores by side and group, the row that each came from, and where each group starts."""
    narrow = np.min_scalar_type(2 * count)  # NumPy sorts narrow integers in linear time.

    def chunks() -> Iterator[tuple[Floats, Ints, Ints]]:
        for contest in contests:
            for start in range(0, len(contest.score), _CHUNK):
                span = slice(start, start + _CHUNK)
                bucket = contest.positive[span] * narrow.type(count)
                bucket += contest.group[span].astype(narrow, copy=False)
                yield contest.score[span], bucket, np.bincount(bucket, minlength=2 * count)

    sizes = sum((in_chunk for *_, in_chunk in chunks()), np.zeros(2 * count, np.intp))
    edges = np.append(0, np.cumsum(sizes))
    scores = np.empty(edges[-1])
    rows = np.empty(edges[-1], np.intp) if with_rows else None
    free, done = edges[:-1].copy(), 0
    for score, bucket, in_chunk in chunks():
        order = np.argsort(bucket, kind="stable")
        places = np.repeat(free - np.cumsum(in_chunk) + in_chunk, in_chunk)
        places += np.arange(len(order))
        scores[places] = score.take(order)
        if rows is not None:
            rows[places] = order + done
        free += in_chunk
        done += len(order)
    return scores, rows, np.stack([edges[: count + 1], edges[count:]])


def _batches(sizes: Ints) -> Iterator[tuple[int, int]]:
    """Ranges of groups: each large one alone, and small ones together."""
    large = sizes >= _LARGE_GROUP
    slab = np.cumsum(sizes) // _SLAB
    cuts = np.flatnonzero(large[1:] | large[:-1] | (slab[1:] != slab[:-1])) + 1
    return pairwise([0, *cuts.tolist(), len(sizes)])


def _keys_by_group_then_score(scores: Sequence[Array], sizes: Ints) -> list[Array]:
    distinct, rank = np.unique(np.concatenate(scores), return_inverse=True)
    group = np.repeat(np.tile(np.arange(sizes.shape[1]), 2), sizes.ravel())
    return np.split(group * len(distinct) + rank, [len(scores[0])])
