"""Adds up the tallies of a table's chunks, each of which numbers its groups in its own way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from operator import or_

import numpy as np

from shiftaudit.metrics.evaluator import TalliedGrouping
from shiftaudit.metrics.job import Job
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.piles import Pile
from shiftaudit.metrics.plan import Plan
from shiftaudit.metrics.ranks.rows import RankedRows
from shiftaudit.metrics.ranks.shelf import Shelf
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.categories import spell
from shiftaudit.tables.groupings import (
    Values,
    refuse_measurements,
    refuse_too_many,
    settle,
)
from shiftaudit.tables.survey import Survey


@dataclass(slots=True)
class RowCounts:
    read: int = 0
    left_out: Counter[str] = field(default_factory=Counter)
    counted_wrong: int = 0

    def add(self, other: "RowCounts") -> None:
        self.read += other.read
        self.left_out += other.left_out
        self.counted_wrong += other.counted_wrong


@dataclass(frozen=True, slots=True)
class TalliedRival:
    plan: Plan
    groupings: Sequence[TalliedGrouping]
    #: For each grouping, its joint ledger with the first model.
    joint: Sequence[TalliedGrouping]


@dataclass(frozen=True, slots=True)
class TalliedTable:
    plan: Plan
    groupings: Sequence[TalliedGrouping]
    runs: int
    rows: RowCounts
    rivals: Sequence[TalliedRival]


@dataclass(frozen=True, slots=True)
class Chunk:
    """Groups and clusters are numbered within the chunk, and spelt as in the file."""

    surveys: Sequence[Survey]
    #: How many rows `--where` kept.
    kept: int
    rows: RowCounts = field(default_factory=RowCounts)
    #: Each grouping's ledgers: one for each model, then a joint one for each rival.
    groupings: Sequence[tuple[Sequence[Values], Sequence[Ledger]]] = ()
    clusters: Sequence[Values] = ()
    #: Why it could not be tallied, which may only be that the plan was a wrong guess.
    error: InputError | None = None


class _Numbering(dict[Values, int]):
    """Numbers values in the order in which they first appear."""

    def __missing__(self, values: Values) -> int:
        self[values] = number = len(self)
        return number

    def of(self, values: Sequence[Values]) -> Ints:
        return np.fromiter(map(self.__getitem__, values), np.int32, len(values))


def _respelt(clusters: Sequence[Values]) -> Ints:
    """New numbers, under which `25` and `25.0` are one cluster. Clusters need no order."""
    spelt = [spell(texts) for texts in zip(*clusters, strict=True)]
    return _Numbering().of(list(zip(*spelt, strict=True)))


def _drained(pile: Pile[Ledger], groups: Ints, clusters: Ints) -> Ledger:
    whole = Ledger.merged([ledger.renumbered(groups, clusters) for ledger in pile])
    pile.clear()
    return whole


class Sums:
    def __init__(self, job: Job) -> None:
        self.surveys, self.kept = [Survey()] * len(job.models), 0
        self._error: InputError | None = None
        self._job, self._clusters, self._rows = job, _Numbering(), RowCounts()
        self._groups, self._shelf = [_Numbering() for _ in job.groupings], Shelf()
        self._piles = [[Pile[Ledger]() for _ in (*job.models, *job.rivals)] for _ in job.groupings]

    def add(self, chunk: Chunk) -> None:
        self.surveys = list(map(or_, self.surveys, chunk.surveys))
        self.kept += chunk.kept
        self._error = self._error or chunk.error
        self._rows.add(chunk.rows)
        clusters = self._clusters.of(chunk.clusters)
        shelved: dict[int, list[RankedRows]] = {}
        for index, (values, ledgers) in enumerate(() if self._error else chunk.groupings):
            groups = self._groups[index].of(values)
            refuse_too_many(self._job.groupings[index], len(self._groups[index]))
            for model, (pile, ledger) in enumerate(zip(self._piles[index], ledgers, strict=True)):
                own = ledger.renumbered(groups, clusters)
                alike = zip_longest(own.ranked, shelved.get(model, ()))
                shelved[model] = [part.shelved(self._shelf, like) for part, like in alike]
                pile.add(replace(own, ranked=shelved[model]))

    def finish(self, plans: Sequence[Plan]) -> TalliedTable:
        job, rows = self._job, self._rows
        if self._error:
            raise self._error
        if rows.read == rows.left_out.total():
            reasons = ", ".join(f"{why}: {count:,}" for why, count in rows.left_out.items())
            raise InputError(f"There is nothing to score: every row is left out ({reasons}).")
        clusters = _respelt(list(self._clusters))
        by_grouping, runs = [], 1
        for columns, numbering, piles in zip(job.groupings, self._groups, self._piles, strict=True):
            raw, width = list(numbering), len(columns)
            values, number = settle(columns, [each[:width] for each in raw], job.edges)
            refuse_measurements(columns, values, rows.read)
            if job.roles.run:
                names, run = settle([job.roles.run], [each[width:] for each in raw], {})
                runs = len(names)
                number = number.astype(np.intp) * runs + run
            ledgers = [_drained(pile, number, clusters) for pile in piles]
            by_grouping.append([TalliedGrouping(columns, values, each) for each in ledgers])
        first, *rest = zip(*by_grouping, strict=True)
        rivals = [
            TalliedRival(plan, own, joint)
            for plan, own, joint in zip(plans[1:], rest, rest[len(job.rivals) :], strict=False)
        ]
        return TalliedTable(plans[0], first, runs, rows, rivals)
