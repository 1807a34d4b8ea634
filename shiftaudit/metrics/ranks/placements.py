"""Where each row's score falls among the other class's scores in its group.

AUC, its variance and average precision all follow from these placements.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias

import numpy as np

from shiftaudit.metrics.ranks.levels import Levels, levels_by_score, levels_of_one_score
from shiftaudit.metrics.ranks.ordering import Bands, Contest, WayBack
from shiftaudit.metrics.ranks.shelf import Column, Recoded, Shelf
from shiftaudit.runtime.arrays import Array, Bools, Floats, ratio
from shiftaudit.runtime.parallel import Workers

Statistic: TypeAlias = Literal["auc", "average_precision"]


@dataclass(frozen=True, slots=True)
class Wanted:
    statistics: Collection[Statistic]
    #: Those for which each row's influence is wanted too.
    traced: Collection[Statistic]


class Placements:
    """Per-group sums over the negatives (index 0) and the positives (index 1).

    A row's placement is the weight of the other side that scores above it, with ties as halves.
    """

    def __init__(self, count: int, wanted: Wanted, way_back: WayBack, shelf: Shelf) -> None:
        self._count, self._wanted, self._way_back, self._shelf = count, wanted, way_back, shelf
        self.weight, self.square_weight = np.zeros((2, 2, count))
        # Σ w·placement, Σ w²·placement and Σ w²·placement².
        self._total, self._square_total, self._square_squares = np.zeros((3, 2, count))
        # Over the positives, each taken as the threshold: Σ w·precision, and how fast that falls
        # with the weight of a negative above them all and rises with that of a positive.
        self._precision, self._pulls = np.zeros(count), np.zeros((2, count))
        # Band by band, what is known of the rows' influence from those above them.
        self._traces: dict[Statistic, list[Column]] = {each: [] for each in wanted.traced}

    @property
    def defined(self) -> Bools:
        return np.asarray(self.weight.min(axis=0) > 0)

    def value(self, statistic: Statistic) -> Floats:
        """0 where a side has no weight."""
        if statistic == "auc":
            return np.clip(ratio(self._total[0], self.weight.prod(axis=0), 0), 0, 1)
        return ratio(self._precision, self.weight[1], 0) * self.defined

    @property
    def variances(self) -> Floats:
        """What each side adds to the variance of AUC, as DeLong has it."""
        mean = ratio(self._total, self.weight, 0)
        scatter = self._square_squares - mean * (2 * self._square_total - mean * self.square_weight)
        return ratio(np.maximum(scatter, 0), self.weight.prod(axis=0) ** 2, 0)

    def influence(
        self, statistic: Statistic, part: int, positive: Column, group: Column | None
    ) -> Floats:
        """How far each row of a part moves its group's value, for each unit of its weight."""
        if statistic == "auc":
            centre = ratio(self._total, self.weight, 0)
            scale = ratio(np.array([[1.0], [-1.0]]), self.weight.prod(axis=0), 0)
        else:
            centre = np.stack([self._pulls[0], self.value(statistic) - self._pulls[1]])
            scale = np.tile(ratio(self.defined, self.weight[1], 0), 2)
        cells = positive[:] * np.intp(self._count)
        if group is not None:
            cells += group[:]
        influence = self._way_back.restored(part, self._traces[statistic])
        influence -= centre.take(cells)
        influence *= scale.take(cells)
        return influence

    def add(self, levels: Levels) -> None:
        """Rows that score under all those that have been added."""
        groups, weight = levels.groups, levels.weight
        so_far = _running(levels, weight, self.weight)
        if "average_precision" in self._wanted.statistics:
            self._add_precision(levels, so_far)
        placement = weight[::-1] * -0.5
        placement += so_far[::-1]
        self._trace("auc", levels, placement)
        moment = weight * placement
        self._total[:, groups] += (total := _sums(levels, moment))
        if levels.square_weight is not weight:
            moment = levels.square_weight * placement
            total = _sums(levels, moment)
        self.square_weight[:, groups] += _sums(levels, levels.square_weight)
        self._square_total[:, groups] += total
        moment *= placement
        self._square_squares[:, groups] += _sums(levels, moment)

    def _add_precision(self, levels: Levels, so_far: Array) -> None:
        chosen, of_positives = so_far[0] + so_far[1], levels.weight[1]
        precision = ratio(so_far[1], chosen, 0)
        self._precision[levels.groups] += _sums(levels, precision * of_positives)
        if "average_precision" in self._traces:
            # A row changes the precision at every threshold but those above it, and a positive
            # row is also one of the thresholds that are averaged.
            pulls = ratio(of_positives, chosen, 0) * np.stack([precision, 1 - precision])
            moved = _running(levels, pulls, self._pulls) - pulls
            moved[1] = precision - moved[1]
            self._trace("average_precision", levels, moved)

    def _trace(self, statistic: Statistic, levels: Levels, values: Floats) -> None:
        if statistic in self._traces:
            self._traces[statistic].append(self._shelf.put(Recoded(levels.cells, values)))


def place(
    parts: Sequence[Contest], counts: Sequence[int], wanted: Wanted, workers: Workers
) -> list[Placements]:
    """For each way of dividing the rows, which has so many groups."""
    bands, shelf = Bands(parts, 2 * max(counts), workers, reversible=bool(wanted.traced)), Shelf()

    def levels_of(band: int) -> list[Levels]:
        levels = levels_of_one_score if bands.is_one_score(band) else levels_by_score
        return levels(bands.pieces(band), counts)

    placed = [Placements(count, wanted, bands.way_back, shelf) for count in counts]
    for levels in workers.stream(levels_of, bands.from_the_top):
        for own, placements in zip(levels, placed, strict=True):
            placements.add(own)
    return placed


def _sums(levels: Levels, values: Array) -> Array:
    return np.add.reduceat(values, levels.starts, axis=-1)


def _running(levels: Levels, values: Array, totals: Floats) -> Array:
    """The total from the top of the group down to each level. It is carried in `totals`."""
    before, sums = totals[:, levels.groups], _sums(levels, values)
    totals[:, levels.groups] += sums
    if len(levels.groups) == 1:
        return np.asarray(np.cumsum(values, axis=1) + before)
    spread = partial(np.repeat, repeats=np.diff(levels.starts, append=values.shape[1]), axis=1)
    # One sum runs through all the groups. Each takes back what those before it added, and is
    # brought to their size, so that light weights are not lost in the rounding of heavy ones.
    scale = None if values.dtype.kind == "i" else spread(np.ldexp(1.0, np.frexp(sums)[1]))
    running = np.cumsum(values if scale is None else values / scale, axis=1)
    earlier = np.zeros_like(running, shape=sums.shape)
    earlier[:, 1:] = running[:, levels.starts[1:] - 1]
    if scale is None:
        return np.asarray(running + spread(before - earlier))
    return np.asarray((running - spread(earlier)) * scale + spread(before))
