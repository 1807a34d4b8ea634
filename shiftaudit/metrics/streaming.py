"""Tallies a table of any length chunk by chunk, with the same result as reading it whole."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, zip_longest
from operator import or_
from typing import TypeAlias

import numpy as np

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import TalliedGrouping
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.pairs import pair_ledger
from shiftaudit.metrics.piles import Pile
from shiftaudit.metrics.plan import Plan
from shiftaudit.metrics.ranks.rows import RankedRows
from shiftaudit.metrics.ranks.shelf import Shelf
from shiftaudit.metrics.rivals import agreed, read_together
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.progress import with_progress
from shiftaudit.tables.bins import Edges
from shiftaudit.tables.groupings import (
    Values,
    raw_grouping,
    refuse_measurements,
    refuse_too_many,
    settle,
)
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.source import Source
from shiftaudit.tables.survey import Survey
from shiftaudit.tables.table import Table

#: Gives some rows, as one table for each model. The first one's holds the groups.
_Part: TypeAlias = Callable[[], Sequence[Table]]


@dataclass(frozen=True, slots=True)
class Job:
    roles: Roles
    groupings: Sequence[tuple[str, ...]]
    edges: Edges
    #: Without their tables, as a job may travel to another machine.
    options: ScoreOptions
    #: Other models, each of which is also tallied jointly with the first.
    rivals: Sequence[Roles] = ()

    @property
    def models(self) -> list[Roles]:
        return [self.roles, *self.rivals]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain(*(m.columns for m in self.models), *self.groupings)))

    def with_run(self, columns: Sequence[str]) -> list[str]:
        return [*columns, self.roles.run] if self.roles.run else list(columns)

    def surveys(self, tables: Sequence[Table]) -> list[Survey]:
        return [Survey.of(*each, self.options) for each in zip(tables, self.models, strict=True)]

    def plans(self, surveys: Sequence[Survey]) -> list[Plan]:
        seen = zip(surveys, self.models, strict=True)
        return agreed([Plan.from_survey(*each, self.options) for each in seen])

    def paired(self, plan: Plan) -> Sequence[Metric]:
        """Companions that nobody asked for are not worth a joint tally."""
        return plan.metrics if self.options.metric else plan.metrics[:1]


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
class _Chunk:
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


def tally_source(source: Source, job: Job, workers: Workers | None = None) -> TalliedTable:
    """Guess the plans from the first chunk, and go over the table again if the rest disagree."""

    def read() -> Iterator[_Part]:
        return (partial(_for_each, len(job.models), part) for part in source.parts(job.columns))

    workers, parts = workers or job.options.workers, read()
    first, guess = next(parts)(), None
    # The whole table may settle what the first chunk leaves open.
    with suppress(InputError):
        guess = job.plans(job.surveys(first))
    sums = _add_up(job, guess, chain([partial(list, first)], parts), workers)
    source.require_rows(sums.kept)
    plans = job.plans(sums.surveys)
    if guess is None or list(map(_essentials, guess)) != list(map(_essentials, plans)):
        del sums
        sums = _add_up(job, plans, read(), workers)
    return sums.finish(plans)


def tally_tables(tables: Sequence[Table], job: Job) -> TalliedTable:
    """For models that each have a table in memory, with the same rows in the same order."""
    plans = job.plans(job.surveys(tables))
    return _add_up(job, plans, [partial(list, tables)], Workers(1)).finish(plans)


def _for_each(models: int, part: Callable[[], Table]) -> list[Table]:
    return [part()] * models


def _essentials(plan: Plan) -> object:
    """Plans that agree in these read a table alike."""
    names = [metric.name for metric in plan.metrics]
    return replace(plan.task, lacks={}, notes=()), set(plan.task.lacks), names


def _add_up(
    job: Job, plans: Sequence[Plan] | None, parts: Iterable[_Part], workers: Workers
) -> "_Sums":
    sums = _Sums(job)
    chunks = workers.spread(partial(_tally_chunk, job, plans), parts)
    for chunk in with_progress(chunks, label="Reading", total=None):
        sums.add(chunk)
    return sums


def _tally_chunk(job: Job, plans: Sequence[Plan] | None, part: _Part) -> _Chunk:
    tables = part()
    table, surveys = tables[0], job.surveys(tables)
    if plans is None:
        return _Chunk(surveys, table.rows)
    try:
        readings = read_together(plans, tables)
    except InputError as error:
        return _Chunk(surveys, table.rows, error=error.with_traceback(None))
    reading, models, clusters = readings[0], [each.predictions for each in readings], None
    if job.roles.cluster:
        clusters = raw_grouping(table, job.roles.cluster, {}, limited=False)
        cluster = clusters.codes[reading.rows]
        models = [replace(rows, cluster=cluster) for rows in models]
    groupings, plan = [], plans[0]
    for columns in job.groupings:
        groups = raw_grouping(table, job.with_run(columns), job.edges, limited=True)
        codes = groups.codes[reading.rows]
        ledgers = [Ledger.of(rows, codes, plan.metrics) for rows in models]
        ledgers += [pair_ledger(models[0], rows, codes, job.paired(plan)) for rows in models[1:]]
        groupings.append((groups.values, ledgers))
    left_out = Counter({"--where": table.filtered, **reading.left_out})
    rows = RowCounts(table.rows + table.filtered, left_out, reading.counted_wrong)
    return _Chunk(surveys, table.rows, rows, groupings, clusters.values if clusters else ())


class Numbering(dict[Values, int]):
    """Numbers values in the order in which they first appear."""

    def __missing__(self, values: Values) -> int:
        self[values] = number = len(self)
        return number

    def of(self, values: Sequence[Values]) -> Ints:
        return np.fromiter(map(self.__getitem__, values), np.int32, len(values))


def _drained(pile: Pile[Ledger], groups: Ints, clusters: Ints) -> Ledger:
    whole = Ledger.merged([ledger.renumbered(groups, clusters) for ledger in pile])
    pile.clear()
    return whole


class _Sums:
    def __init__(self, job: Job) -> None:
        self.surveys, self.kept = [Survey()] * len(job.models), 0
        self._error: InputError | None = None
        self._job, self._clusters, self._rows = job, Numbering(), RowCounts()
        self._groups, self._shelf = [Numbering() for _ in job.groupings], Shelf()
        self._piles = [[Pile[Ledger]() for _ in (*job.models, *job.rivals)] for _ in job.groupings]

    def add(self, chunk: _Chunk) -> None:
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
        clusters = settle(job.roles.cluster, list(self._clusters), {})[1]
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
