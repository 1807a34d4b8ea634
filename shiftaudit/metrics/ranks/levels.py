"""A band's rows, added up for each score in each group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from shiftaudit.metrics.ranks.ordering import Contest, rising
from shiftaudit.metrics.ranks.shelf import narrowed
from shiftaudit.runtime.arrays import Array, Ints
from shiftaudit.runtime.combinations import stable_order


@dataclass(frozen=True, slots=True)
class Levels:
    """A level is one score in one group. They are in order of group, then of falling score."""

    groups: Ints
    #: The first level of each of those groups.
    starts: Ints
    #: Σw and Σw², for the negatives and then the positives by levels. Counts, without weights.
    weight: Array
    square_weight: Array
    #: Where each of the band's rows falls in those tables, once they are flattened.
    cells: Ints


def levels_by_score(pieces: Iterable[Contest], counts: Sequence[int]) -> list[Levels]:
    """For each way of dividing the rows, which has so many groups. One sort serves them all."""
    band = Contest.joined(list(pieces))
    order, score = rising(band.score[:])
    falling = order[::-1].copy(), score[::-1].copy()
    found = []
    for group, count in zip(band.groups, counts, strict=True):
        (order, score), sizes = falling, np.array([len(band.score)])
        if group is not None:
            by_group = stable_order(group[:].take(order), count)
            order, score, sizes = order.take(by_group), score.take(by_group), np.bincount(group[:])
        groups = np.flatnonzero(sizes)
        firsts = (np.cumsum(sizes) - sizes).take(groups)
        level = np.zeros(len(order), np.intp)
        level[1:] = score[1:] != score[:-1]
        level[firsts[1:]] = 1
        np.cumsum(level, out=level)
        cells, size = np.empty_like(level), level[-1] + 1
        cells[order] = level
        cells += band.positive[:] * size
        found.append(Levels(groups, level.take(firsts), *_weights(band, cells, size), cells))
    return found


def levels_of_one_score(pieces: Iterable[Contest], counts: Sequence[int]) -> list[Levels]:
    """There is nothing to sort, so the pieces need not be in memory together."""
    totals = [np.zeros((2, 2, count)) for count in counts]
    cells: list[list[Ints]] = [[] for _ in counts]
    for piece in pieces:
        for group, count, total, kept in zip(piece.groups, counts, totals, cells, strict=True):
            own = piece.positive[:] * np.intp(count) + (0 if group is None else group[:])
            total += _weights(piece, own, count)
            kept.append(narrowed(own))
    return [
        Levels(np.arange(count), np.arange(count), total[0], total[1], np.concatenate(cells.pop(0)))
        for count, total in zip(counts, totals, strict=True)
    ]


def _weights(rows: Contest, cells: Ints, levels: int) -> tuple[Array, Array]:
    def total(values: Array | None) -> Array:
        return np.bincount(cells, values, 2 * levels).reshape(2, levels)

    if rows.weight is None:
        return (counts := total(None)), counts
    return total(rows.weight[:]), total(rows.weight[:] ** 2)
