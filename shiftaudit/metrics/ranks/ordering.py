"""Puts any number of rows in order of score, in little memory.

Each part is sorted by itself and shelved. A band of scores is then one stretch of every part.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from shiftaudit.metrics.ranks.shelf import Column, Shelf
from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.parallel import Workers

#: Few enough to stay in the processor's cache, and enough to hide the cost of gathering them.
_BAND_ROWS = 2**17
#: Every band reads from every part, so a huge table has wider bands instead of more.
_MOST_BANDS = 256
#: The bands are cut by one score in so many.
_STRIDE = 53


@dataclass(frozen=True, slots=True)
class Contest:
    """Some rows, in which one class is to be told from the rest by its score."""

    score: Column
    positive: Column
    weight: Column | None
    #: For each way of dividing the rows; `None` where they are all one group.
    groups: Sequence[Column | None]

    @property
    def _columns(self) -> list[Column | None]:
        return [self.score, self.positive, self.weight, *self.groups]

    @classmethod
    def _of(cls, columns: Iterable[Column | None]) -> "Contest":
        score, positive, weight, *groups = columns
        assert score is not None
        assert positive is not None
        return cls(score, positive, weight, groups)

    @classmethod
    def joined(cls, parts: Sequence["Contest"]) -> "Contest":
        return cls._of(
            None if pieces[0] is None else np.concatenate(pieces)
            for pieces in zip(*(part._columns for part in parts), strict=True)
        )

    def mapped(self, change: Callable[[Column], Column]) -> "Contest":
        return self._of(None if column is None else change(column) for column in self._columns)


@dataclass(frozen=True, slots=True)
class WayBack:
    """From the order of the bands to that in which the rows came."""

    #: The bands that have rows, from the top.
    bands: Sequence[int]
    #: Where each part's rows start in each band, and last where the bands end.
    starts: Sequence[Sequence[int]]
    #: What sorted each part, if anything did.
    orders: Sequence[Column | None]

    def restored(self, part: int, by_band: Sequence[Column]) -> Floats:
        """One part's share of some numbers for the rows of each band."""
        starts, stops = self.starts[part : part + 2]
        pieces = [own[starts[n] : stops[n]] for n, own in zip(self.bands, by_band, strict=True)]
        values = np.concatenate([np.zeros(0), *reversed(pieces)])
        if (order := self.orders[part]) is None:
            return values
        restored = np.empty_like(values)
        restored[order[:].astype(np.intp)] = values
        return restored


class Bands:
    """The rows in bands of score, numbered from the lowest. No two bands share a score."""

    def __init__(
        self, parts: Sequence[Contest], least: int, workers: Workers, *, reversible: bool
    ) -> None:
        """A band has about `least` rows or more. Unless `reversible`, there is no way back."""
        self._cuts = _cuts(parts, max(least, _BAND_ROWS))
        # Two shelves, as the orders outlast the rest.
        shelf, of_orders = Shelf(), Shelf()

        def split(part: Contest) -> tuple[Contest, list[int], Column | None]:
            if not len(self._cuts):
                return part, [0, len(part.score)], None
            order, score = rising(part.score[:])
            ordered = part.mapped(
                lambda column: shelf.put(score if column is part.score else column[:].take(order))
            )
            edges = [0, *np.searchsorted(score, self._cuts).tolist(), len(score)]
            return ordered, edges, of_orders.put(order.astype(np.int32)) if reversible else None

        self._parts, self._edges, orders = zip(*workers.stream(split, parts), strict=True)
        ends = np.diff(self._edges).cumsum(axis=0)
        self.from_the_top: list[int] = np.flatnonzero(ends[-1])[::-1].tolist()
        self.way_back = WayBack(self.from_the_top, [[0] * len(ends[0]), *ends.tolist()], orders)

    def pieces(self, band: int) -> Iterator[Contest]:
        """Its rows in each part."""
        for part, edges in zip(self._parts, self._edges, strict=True):
            yield part.mapped(itemgetter(slice(edges[band], edges[band + 1])))

    def is_one_score(self, band: int) -> bool:
        """Only such a band may be too large for memory."""
        inner = 0 < band < len(self._cuts)
        return inner and bool(self._cuts[band] == np.nextafter(self._cuts[band - 1], np.inf))


def _cuts(parts: Sequence[Contest], least: int) -> Floats:
    """The lowest score of each band but the first. A very common score gets its own band."""
    number = min(sum(len(part.score) for part in parts) // least, _MOST_BANDS)
    if number < 3:
        return np.zeros(0)
    sample = np.concatenate([part.score[:][::_STRIDE].astype(float) for part in parts])
    sample.sort()
    marks = sample[np.arange(number + 1) * (len(sample) - 1) // number]
    common = marks[1:][marks[1:] == marks[:-1]]
    return np.array(sorted({*marks[1:-1], *common, *np.nextafter(common, np.inf)}))


def rising(score: Floats) -> tuple[Ints, Floats]:
    """The order that sorts the scores, and the sorted scores.

    It is three times as quick as `argsort` to sort them with their places in their last bits.
    """
    with np.errstate(all="ignore"):
        order: Array = np.subtract(score, score.min(initial=np.inf), dtype=float).view(np.int64)
    last_bits = 2 ** len(score).bit_length() - 1
    order &= ~last_bits
    order |= np.arange(len(score))
    order.sort()
    order &= last_bits
    score = score.take(order)
    if (score[1:] < score[:-1]).any():
        # Some differ in those bits alone. A stable sort has little to do on the rest.
        mended = score.argsort(kind="stable")
        return order.take(mended), score.take(mended)
    return order, score
