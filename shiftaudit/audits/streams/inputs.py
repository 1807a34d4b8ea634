"""The streams that follow a table's columns: location, spread, categories and missingness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from zlib import crc32

import numpy as np

from shiftaudit.models.features import MISSING, Feature, Features
from shiftaudit.results.drift import Aspect
from shiftaudit.runtime.arrays import Bools, Floats, Ints, ratio
from shiftaudit.runtime.parallel import Workers
from shiftaudit.stats.sequential.breakdowns import hold_one_value, stuck_batches, wild_batches
from shiftaudit.stats.sequential.readings import Readings
from shiftaudit.stats.sequential.streams import RankScale, read_shares
from shiftaudit.stats.twosample import homogeneity_test, ks_test, share_test

#: More categories than this share streams. Picking the commonest would bias their shares.
_MOST_CATEGORIES = 30
_NAMED_NEW_CATEGORIES = 3
#: Batches are summed up together in runs of about this many rows, which stay in cache.
_RUN_ROWS = 2**15
#: With shorter batches, threads would spend their time handing the GIL to and fro.
_ROWS_FOR_THREADS = 2_000


@dataclass(frozen=True, slots=True)
class Stream:
    column: str
    aspect: Aspect
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Observed:
    """Some batches of some columns."""

    readings: Readings
    #: Each stream in its column's own units.
    natural: Floats
    #: Of each column's two-sample test against the reference; NaN where none was run.
    p_values: Floats
    #: For each batch, by column, the commonest categories that the reference lacks.
    new: list[dict[str, list[str]]]


class InputStreams:
    """What the reference's columns look like, and so how to read any batch of them."""

    def __init__(self, reference: Features, workers: Workers) -> None:
        self._workers = workers
        self._readers = list(workers.stream(_reader, _flattened(reference)))
        self.columns = [reader.streams[0].column for reader in self._readers]
        self.streams = [stream for reader in self._readers for stream in reader.streams]
        #: Where each column's streams begin, and the last one's end.
        self.bounds = np.cumsum([0, *(len(reader.streams) for reader in self._readers)])

    def read(self, features: Features, bounds: Ints, *, with_tests: bool = False) -> Observed:
        """The batches that lie between successive `bounds` of the rows."""
        columns = zip(self._readers, _flattened(features), strict=True)
        is_short = bounds[-1] - bounds[0] < _ROWS_FOR_THREADS * (len(bounds) - 1)
        workers = Workers(1) if is_short else self._workers
        parts = list(workers.stream(lambda two: two[0].read(two[1], bounds, with_tests), columns))
        new: list[dict[str, list[str]]] = [{} for _ in bounds[1:]]
        for part in parts:
            for merged, found in zip(new, part.new, strict=False):
                merged |= found
        return Observed(
            readings=Readings.side_by_side([part.readings for part in parts]),
            natural=np.hstack([part.natural for part in parts]),
            p_values=np.hstack([part.p_values for part in parts]),
            new=new,
        )

    def broken(self, usual: Floats, natural: Floats, rows: Floats) -> Bools:
        """By batch and column, whether a number is wild or stuck.

        `usual` and `natural` are the streams in their own units, of the reference and the batches.
        """
        found = np.zeros((len(rows), len(self.columns)), dtype=bool)
        for column, (reader, at) in enumerate(zip(self._readers, self.bounds, strict=False)):
            if isinstance(reader, _Numbers) and len(reader.sorted):
                batches = reader.sorted, natural[:, at], natural[:, at + 1], rows[:, at]
                found[:, column] = wild_batches(*batches)
                if not hold_one_value(usual[:, at], usual[:, at + 1]).any():
                    found[:, column] |= stuck_batches(*batches, len(reader.sorted) / len(usual))
        return found


def _flattened(features: Features) -> Iterator[Feature]:
    for feature in features:
        if feature.kind != "list":
            yield feature
            continue
        for place, values in enumerate(feature.values.T):
            yield replace(feature, name=f"{feature.name}[{place}]", kind="number", values=values)


def _reader(reference: Feature) -> "_Numbers | _Categories":
    return _Categories(reference) if reference.kind == "category" else _Numbers(reference)


class _Numbers:
    def __init__(self, reference: Feature) -> None:
        [self.sorted], _ = _sorted_batches(reference.values, np.array([0, len(reference.values)]))
        self._missing = len(reference.values) - len(self.sorted), len(reference.values)
        self._scale = RankScale(self.sorted) if len(self.sorted) else None
        aspects: Sequence[Aspect] = ("mean", "spread", "missing") if self._scale else ("missing",)
        self.streams = [Stream(reference.name, aspect) for aspect in aspects]

    def read(self, feature: Feature, bounds: Ints, with_tests: bool) -> Observed:
        batches, moments = _sorted_batches(feature.values, bounds)
        rows = np.diff(bounds)
        missing = rows - np.array([len(batch) for batch in batches], dtype=int)
        readings = read_shares(missing[:, None], rows)
        natural = readings.value
        if self._scale:
            readings = Readings.side_by_side([self._scale.read(batches), readings])
            natural = np.hstack([moments, natural])
        p_values = np.full((len(batches), 1), np.nan)
        if with_tests:
            p_values[:, 0] = [
                _with_missing(
                    ks_test(self.sorted, batch).p_value, self._missing, (int(absent), int(size))
                )
                for batch, absent, size in zip(batches, missing, rows, strict=True)
            ]
        return Observed(readings=readings, natural=natural, p_values=p_values, new=[])


def _sorted_batches(values: Floats, bounds: Ints) -> tuple[list[Floats], Floats]:
    """Each batch's values in order and without NaN, and their mean and standard deviation."""
    batches, moments = [], np.empty((len(bounds) - 1, 2))
    firsts = np.flatnonzero(np.diff(bounds[:-1] // _RUN_ROWS, prepend=-1)).tolist()
    for first, end in pairwise([*firsts, len(bounds) - 1]):
        run, ends = values[bounds[first] : bounds[end]], bounds[first : end + 1] - bounds[first]
        missing = np.flatnonzero(np.isnan(run))
        run = np.delete(run, missing) if len(missing) else run.copy()
        ends -= missing.searchsorted(ends)
        for start, stop in pairwise(ends.tolist()):
            batches.append(run[start:stop])
            batches[-1].sort()
        moments[first:end] = _moments(run, ends)
    return batches, moments


def _moments(values: Floats, bounds: Ints) -> Floats:
    rows, moments = np.diff(bounds), np.full((len(bounds) - 1, 2), np.nan)
    filled = rows > 0
    starts, rows = bounds[:-1][filled], rows[filled]
    moments[filled, 0] = mean = np.add.reduceat(values, starts) / rows
    squares = mean.repeat(rows)
    squares -= values
    squares *= squares
    moments[filled, 1] = np.sqrt(ratio(np.add.reduceat(squares, starts), rows - 1))
    return moments


def _with_missing(p_value: float, reference: tuple[int, int], batch: tuple[int, int]) -> float:
    """One p-value for a column's values and its missing rows, each given as (missing, rows)."""
    if not (reference[0] or batch[0]):
        return p_value
    return min(1.0, 2 * p_value, 2 * share_test(*reference, *batch).p_value)


class _Categories:
    def __init__(self, reference: Feature) -> None:
        name, present = reference.name, reference.values[reference.values != MISSING]
        counts = np.bincount(present, minlength=len(reference.levels)).tolist()
        by_count = sorted(zip(reference.levels, counts, strict=True), key=lambda x: (-x[1], x[0]))
        known = [level for level, count in by_count if count]
        self._known = {level: cell for cell, level in enumerate(known)}
        self._pooled = len(known) > _MOST_CATEGORIES
        members: list[list[str]] = [[] for _ in range(min(len(known), _MOST_CATEGORIES))]
        for level in known:
            members[self._cell(level)].append(level)
        self.streams = [Stream(name, "category", tuple(levels)) for levels in members]
        self.streams += [] if self._pooled else [Stream(name, "new")]
        self.streams.append(Stream(name, "missing"))
        self._counts = self._count(reference, np.array([0, len(reference.values)]))[0]

    def read(self, feature: Feature, bounds: Ints, with_tests: bool) -> Observed:
        counts, rows = self._count(feature, bounds), np.diff(bounds)
        readings = Readings.side_by_side(
            [read_shares(counts[:, :-1], rows - counts[:, -1]), read_shares(counts[:, -1:], rows)]
        )
        p_values = np.full((len(rows), 1), np.nan)
        if with_tests:
            p_values[:, 0] = [homogeneity_test(self._counts, batch).p_value for batch in counts]
        new = self._new(feature, bounds)
        return Observed(readings=readings, natural=readings.value, p_values=p_values, new=new)

    def _cell(self, level: str) -> int:
        if self._pooled:
            return crc32(level.encode()) % _MOST_CATEGORIES
        return self._known.get(level, len(self._known))

    def _count(self, feature: Feature, bounds: Ints) -> Ints:
        width, batches = len(self.streams), len(bounds) - 1
        cells = np.array([*map(self._cell, feature.levels), width - 1])
        offsets = np.repeat(np.arange(batches) * width, np.diff(bounds))
        places = offsets + cells[feature.values[bounds[0] : bounds[-1]]]
        return np.bincount(places, minlength=batches * width).reshape(batches, width)

    def _new(self, feature: Feature, bounds: Ints) -> list[dict[str, list[str]]]:
        is_new = np.array([*(level not in self._known for level in feature.levels), False])
        if not is_new.any():
            return []
        found = []
        for start, end in pairwise(bounds):
            codes = feature.values[start:end]
            codes, counts = np.unique(codes[is_new[codes]], return_counts=True)
            commonest = codes[np.argsort(-counts, kind="stable")[:_NAMED_NEW_CATEGORIES]]
            names = [feature.levels[code] for code in commonest]
            found.append({feature.name: names} if names else {})
        return found
