"""Puts the rows of each group in order of score, in little memory.

A score and its side are packed into one integer, so without weights or clusters one plain sort
does all the ordering, and nothing else of the data's size is held.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.combinations import stable_order

#: Sorting rows with their places takes much memory, so it is done for a band of scores at a time.
_MOST_BANDS = 24


@dataclass(frozen=True, slots=True, kw_only=True)
class RankedRows:
    """What rank metrics must keep of each row, as they have no tally."""

    score: Floats
    truth: Ints
    group: Ints
    weight: Floats | None = None
    cluster: Ints | None = None

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Ints | slice) -> "RankedRows":
        return RankedRows(
            score=self.score[rows],
            truth=self.truth[rows],
            group=self.group[rows],
            weight=None if self.weight is None else self.weight[rows],
            cluster=None if self.cluster is None else self.cluster[rows],
        )


def chunks(parts: Sequence[RankedRows], size: int) -> Iterator[tuple[slice, RankedRows]]:
    """So many rows at a time, with their place among them all."""
    done = 0
    for part in parts:
        for start in range(0, len(part), size):
            chunk = part.take(slice(start, start + size))
            yield slice(done, done := done + len(chunk)), chunk


def bands(
    parts: Sequence[RankedRows], least: int | None
) -> Iterator[tuple[Sequence[RankedRows], Ints]]:
    """Bands of falling score, of about `least` rows or more, each with its rows' places."""
    size = sum(map(len, parts))
    if least is None or (number := min(size // least, _MOST_BANDS)) < 2:
        yield parts, np.arange(size)
        return
    sample = np.sort(np.concatenate([part.score[::101] for part in parts]))
    cuts = {sample[len(sample) * n // number] for n in range(1, number)}
    for high, low in pairwise([np.inf, *sorted(cuts, reverse=True), -np.inf]):
        band, places = [], []
        for span, chunk in chunks(parts, least):
            rows = np.flatnonzero((chunk.score >= low) & (chunk.score < high))
            band.append(chunk.take(rows))
            places.append(rows + span.start)
        joined = np.concatenate(places)
        del places
        yield band, joined


def in_order(
    parts: Sequence[RankedRows], count: int, rows: Ints | None, slab: int
) -> tuple[Ints, Ints | None, Ints]:
    """The keys by group and falling score, `rows` in that order, and where each group starts."""
    sizes = np.array([sum(map(len, parts))])
    if count > 1:
        sizes = sum((np.bincount(c.group, minlength=count) for c in parts), np.zeros(count, int))
    edges = np.append(0, np.cumsum(sizes))
    keys = np.empty(edges[-1], np.int64)
    given, rows = rows, rows if rows is None or count == 1 else np.empty_like(rows)
    free = edges[:-1].copy()
    for span, packed, group in _packed(parts, max(slab, 4 * count)):
        if count == 1:
            keys[span] = packed
        else:
            order, in_chunk = stable_order(group, count), np.bincount(group, minlength=count)
            places = np.repeat(free - np.cumsum(in_chunk) + in_chunk, in_chunk)
            places += np.arange(len(order))
            keys[places] = packed.take(order)
            if rows is not None and given is not None:
                rows[places] = given[span].take(order)
            free += in_chunk
    for start, stop in pairwise(edges.tolist()):
        if rows is None:
            keys[start:stop].sort()
        else:
            order = keys[start:stop].argsort()
            for own in (keys[start:stop], rows[start:stop]):
                own[:] = own.take(order)
    return keys, rows, edges


def _packed(parts: Sequence[RankedRows], size: int) -> Iterator[tuple[slice, Ints, Ints]]:
    """Keys that sort as (−score, side) does, with their places and groups."""
    ends = [end(part.score, initial=0) for part in parts for end in (np.min, np.max)]
    # Under 2 in size, a float's bits leave one free. Scaling by a power of two changes no order.
    scale = math.ldexp(1, min(0, 1 - math.frexp(np.abs(ends).max())[1]))
    for span, chunk in chunks(parts, size):
        bits: Array = np.multiply(chunk.score, scale, dtype=float).view(np.int64)
        if min(ends) < 0:
            bits = np.where(bits < 0, -(bits & (2**63 - 1)), bits)
        # The sign bit of −0.0 falls off the top here, so that it ties with 0.0.
        bits *= -2
        bits += chunk.truth
        yield span, bits, chunk.group


def slabs(keys: Ints, edges: Ints, slab: int) -> Iterator[tuple[int, int]]:
    """Stretches of about a slab that never part two equal scores of one group."""
    start = 0
    while start < len(keys):
        stop = min(start + slab, len(keys))
        group_end = edges[np.searchsorted(edges, stop)]
        stop += int(np.searchsorted(keys[stop:group_end], keys[stop - 1] | 1, "right"))
        yield start, stop
        start = stop
