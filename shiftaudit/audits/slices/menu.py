"""Every condition that the search tries, each a span of one feature's bins."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import log

import numpy as np

from shiftaudit.audits.slices.clauses import Clause
from shiftaudit.audits.slices.losses import Losses
from shiftaudit.models.features import Feature
from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.parallel import Workers
from shiftaudit.tables.where import MISSING, PRESENT

#: A number column with no more values than this has a bin for each.
_FEW_VALUES = 200
_TAILS = np.array([0.002, 0.005, 0.01, 0.02])
_QUANTILES = np.concatenate([_TAILS, np.arange(1, 32) / 32, 1 - _TAILS[::-1]])
#: Ranges start from so many possible ends; each end is refined later.
_RANGE_ENDS = 14
#: Twice the log of the number of truly different choices that one threshold offers.
_THRESHOLD_COST = 4.0
#: Cells counted at a time: few enough to stay in the processor's cache.
_SLAB = 2**16


@dataclass(frozen=True, slots=True)
class _Family:
    """Conditions of one form on one feature: the bins from `start` up to `stop`, or the others."""

    feature: Feature
    #: The highest value in each bin.
    edges: Array
    form: str
    start: Ints
    stop: Ints
    cost: float

    def clauses(self, index: int) -> list[Clause]:
        start, stop = self.start[index], self.stop[index]
        clause = partial(Clause, self.feature, cost=self.cost / (1 + (self.form == "range")))
        if self.form in (MISSING, PRESENT):
            return [clause(self.form)]
        if self.form in ("=", "!="):
            return [clause(self.form, self.edges[start].item())]
        ends = {">": self.edges[start - 1].item(), "<=": self.edges[stop - 1].item()}
        return [clause(side, at) for side, at in ends.items() if self.form in (side, "range")]


class Menu:
    """One pass over some rows scores every condition on them."""

    def __init__(self, features: Sequence[Feature], least: float, workers: Workers) -> None:
        """A slice must have the mass of at least `least` rows."""
        self.least, self.rows = least, len(features[0].values)
        binned = list(workers.stream(_binned, features))
        firsts = np.cumsum([0, *(len(edges) + 1 for _, edges, _ in binned)])
        self._bins = int(firsts[-1])
        self._codes = np.empty((self.rows, len(features)), np.min_scalar_type(self._bins))
        self._families: list[_Family] = []
        spans = []
        for index, (feature, (codes, edges, exact)) in enumerate(
            zip(features, binned, strict=True)
        ):
            self._codes[:, index] = codes + firsts[index]
            sizes = np.bincount(codes, minlength=len(edges) + 1)
            for form, start, stop, cost in _forms(feature, sizes, exact, least):
                if len(start):
                    cost += 2 * log(len(features))
                    self._families.append(_Family(feature, edges, form, start, stop, cost))
                    spans.append(np.stack([start, stop]) + firsts[index])
        self._start, self._stop = np.hstack(spans) if spans else np.zeros((2, 0), int)
        lengths = [len(family.start) for family in self._families]
        self._firsts = np.cumsum([0, *lengths])
        self._negated = np.repeat([f.form in ("!=", PRESENT) for f in self._families], lengths)
        self._cost = np.repeat([family.cost for family in self._families], lengths)

    @property
    def is_empty(self) -> bool:
        return not self._families

    def best(self, losses: Losses, rows: Ints, most: int) -> list[tuple[float, list[Clause]]]:
        """The best ways to narrow these rows, one of a family, and their evidence less cost."""
        total, mass = self._totals(losses, rows)
        whole = len(rows) if losses.mass is None else losses.mass[rows].sum()
        total = np.where(self._negated, losses.weighted[rows].sum() - total, total)
        mass = np.where(self._negated, whole - mass, mass)
        narrows = (mass >= self.least) & (mass < whole * (1 - 1e-9))
        worth = np.where(narrows, losses.evidence(total, mass) - self._cost, -np.inf)
        of_family = np.maximum.reduceat(worth, self._firsts[:-1])
        found = []
        for family in np.argsort(-of_family, kind="stable")[:most].tolist():
            if np.isfinite(of_family[family]):
                index = int(worth[self._firsts[family] : self._firsts[family + 1]].argmax())
                found.append((float(of_family[family]), self._families[family].clauses(index)))
        return found

    def _totals(self, losses: Losses, rows: Ints) -> tuple[Floats, Floats]:
        sums, width = np.zeros((2, self._bins + 1)), self._codes.shape[1]
        step = max(_SLAB, self._bins) // width + 1
        for first in range(0, len(rows), step):
            slab = rows[first : first + step]
            codes = self._codes.take(slab, axis=0).astype(np.intp).ravel()
            for own, values in zip(sums, (losses.weighted, losses.mass), strict=True):
                repeated = None if values is None else np.repeat(values[slab], width)
                own[1:] += np.bincount(codes, repeated, self._bins)
        total, mass = (
            running[self._stop] - running[self._start] for running in sums.cumsum(axis=1)
        )
        return total, mass


def _binned(feature: Feature) -> tuple[Ints, Array, bool]:
    """Each row's bin, with missing last; each bin's highest value; whether that is its only one."""
    values = feature.values
    if feature.kind == "category":
        count = len(feature.levels)
        return np.where(feature.missing, count, values), np.arange(count), True
    ordered = np.sort(values)[: np.count_nonzero(~feature.missing)]
    edges = np.append(ordered[:-1][ordered[1:] != ordered[:-1]], ordered[-1:])
    exact = len(edges) <= _FEW_VALUES
    if not exact:
        edges = np.unique([*ordered[(_QUANTILES * len(ordered)).astype(int)], ordered[-1]])
    return np.searchsorted(edges, values).astype(np.uint8), edges, exact


def _forms(
    feature: Feature, sizes: Ints, exact: bool, least: float
) -> Iterator[tuple[str, Ints, Ints, float]]:
    """Each form of condition: its spans of bins, and the cost of choosing among them."""
    count = len(sizes) - 1
    if 0 < sizes[count] < sizes.sum():
        for form in (MISSING, PRESENT):
            yield form, np.array([count]), np.array([count + 1]), 0.0
    if count < 2:
        return
    levels = np.flatnonzero(sizes[:count] >= least)
    of_levels = 2 * log(max(len(levels), 2))
    if exact and feature.stored != "time":
        # Several families, so that the search can follow up more than one level.
        for some in (levels[offset::4] for offset in range(4)):
            yield "=", some, some + 1, of_levels
        if feature.kind == "category" and (count > 2 or sizes[count]):
            yield "!=", levels, levels + 1, of_levels + 1
    if feature.kind == "category":
        return
    cuts, cost = np.arange(1, count), min(_THRESHOLD_COST, 2 * log(count) + 0.5)
    yield "<=", np.zeros_like(cuts), cuts, cost
    yield ">", cuts, np.full_like(cuts, count), cost
    ends = np.unique(np.linspace(1, count - 1, _RANGE_ENDS).round().astype(int))
    low, high = (ends[side] for side in np.triu_indices(len(ends), 1))
    single = cuts[: 0 if exact else -1]
    yield "range", np.append(low, single), np.append(high, single + 1), 2 * cost
