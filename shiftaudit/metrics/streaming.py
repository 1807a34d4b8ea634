"""Tallies a table of any length chunk by chunk, with the same result as reading it whole."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np

from shiftaudit.metrics.evaluator import TalliedGrouping
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.plan import Plan
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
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


@dataclass(frozen=True, slots=True)
class Job:
    roles: Roles
    groupings: Sequence[tuple[str, ...]]
    edges: Edges
    #: Without their tables, as a job may travel to another machine.
    options: ScoreOptions

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain(self.roles.columns, *self.groupings)))

    def with_run(self, columns: Sequence[str]) -> list[str]:
        return [*columns, self.roles.run] if self.roles.run else list(columns)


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
class TalliedTable:
    plan: Plan
    groupings: Sequence[TalliedGrouping]
    runs: int
    rows: RowCounts


@dataclass(frozen=True, slots=True)
class _Chunk:
    """Groups and clusters are numbered within the chunk, and spelt as in the file."""

    survey: Survey
    #: How many rows `--where` kept.
    kept: int
    rows: RowCounts = field(default_factory=RowCounts)
    groupings: Sequence[tuple[Sequence[Values], Ledger]] = ()
    clusters: Sequence[Values] = ()
    #: Why it could not be tallied, which may only be that the plan was a wrong guess.
    error: InputError | None = None


def tally_source(source: Source, job: Job) -> TalliedTable:
    """Guess the plan from the first chunk, and go over the table again if the rest disagree."""
    parts = source.parts(job.columns)
    first = next(parts)()
    guess = None
    # The whole table may settle what the first chunk leaves open.
    with suppress(InputError):
        guess = Plan.of([first], job.roles, job.options)
    sums = _add_up(job, guess, chain([partial(_already_read, first)], parts))
    source.require_rows(sums.kept)
    plan = Plan.from_survey(sums.survey, job.roles, job.options)
    if guess is None or not _reads_alike(guess, plan):
        del sums
        sums = _add_up(job, plan, source.parts(job.columns))
    if sums.error:
        raise sums.error
    return sums.finish(plan)


def _already_read(table: Table) -> Table:
    return table


def _reads_alike(guess: Plan, plan: Plan) -> bool:
    def essentials(each: Plan) -> object:
        names = [metric.name for metric in each.metrics]
        return replace(each.task, lacks={}, notes=()), set(each.task.lacks), names

    return essentials(guess) == essentials(plan)


def _add_up(job: Job, plan: Plan | None, parts: Iterator[Callable[[], Table]]) -> "_Sums":
    sums = _Sums(job)
    chunks = job.options.workers.spread(partial(_tally_chunk, job, plan), parts)
    for chunk in with_progress(chunks, label="Reading", total=None):
        sums.add(chunk)
    return sums


def _tally_chunk(job: Job, plan: Plan | None, part: Callable[[], Table]) -> _Chunk:
    table = part()
    survey = Survey.of(table, job.roles, job.options)
    if plan is None:
        return _Chunk(survey, table.rows)
    try:
        reading = plan.read_chunk(table)
    except InputError as error:
        return _Chunk(survey, table.rows, error=error.with_traceback(None))
    predictions, clusters = reading.predictions, None
    if job.roles.cluster:
        clusters = raw_grouping(table, job.roles.cluster, {}, limited=False)
        predictions = replace(predictions, cluster=clusters.codes[reading.rows])
    groupings = []
    for columns in job.groupings:
        groups = raw_grouping(table, job.with_run(columns), job.edges, limited=True)
        ledger = Ledger.of(predictions, groups.codes[reading.rows], plan.metrics)
        groupings.append((groups.values, ledger))
    left_out = Counter({"--where": table.filtered, **reading.left_out})
    rows = RowCounts(table.rows + table.filtered, left_out, reading.counted_wrong)
    return _Chunk(survey, table.rows, rows, groupings, clusters.values if clusters else ())


class Numbering(dict[Values, int]):
    """Numbers values in the order in which they first appear."""

    def __missing__(self, values: Values) -> int:
        self[values] = number = len(self)
        return number

    def of(self, values: Sequence[Values]) -> Ints:
        return np.fromiter(map(self.__getitem__, values), np.int32, len(values))


class _Sums:
    def __init__(self, job: Job) -> None:
        self.survey, self.kept, self.rows = Survey(), 0, RowCounts()
        self.error: InputError | None = None
        self._job, self._clusters = job, Numbering()
        self._groups = [Numbering() for _ in job.groupings]
        self._ledgers: list[list[Ledger]] = [[] for _ in job.groupings]

    def add(self, chunk: _Chunk) -> None:
        self.survey |= chunk.survey
        self.kept += chunk.kept
        self.error = self.error or chunk.error
        self.rows.add(chunk.rows)
        clusters = self._clusters.of(chunk.clusters)
        for index, (values, ledger) in enumerate(() if self.error else chunk.groupings):
            groups, ledgers = self._groups[index], self._ledgers[index]
            ledgers.append(ledger.renumbered(groups.of(values), clusters))
            refuse_too_many(self._job.groupings[index], len(groups))
            # Merging only when the backlog has outgrown the total keeps the work linear.
            if sum(each.cells for each in ledgers[1:]) > max(2 * ledgers[0].cells, 50_000):
                ledgers[:] = [Ledger.merged(ledgers)]

    def finish(self, plan: Plan) -> TalliedTable:
        job, scored = self._job, self.rows.read - self.rows.left_out.total()
        if not scored:
            reasons = ", ".join(f"{why}: {count:,}" for why, count in self.rows.left_out.items())
            raise InputError(f"There is nothing to score: every row is left out ({reasons}).")
        clusters = settle(job.roles.cluster, list(self._clusters), {})[1]
        groupings, runs = [], 1
        for columns, numbering, ledgers in zip(
            job.groupings, self._groups, self._ledgers, strict=True
        ):
            raw, width = list(numbering), len(columns)
            values, number = settle(columns, [each[:width] for each in raw], job.edges)
            refuse_measurements(columns, values, self.rows.read)
            if job.roles.run:
                names, run = settle([job.roles.run], [each[width:] for each in raw], {})
                runs = len(names)
                number = number.astype(np.intp) * runs + run
            whole = Ledger.merged([ledger.renumbered(number, clusters) for ledger in ledgers])
            ledgers.clear()
            groupings.append(TalliedGrouping(columns, values, whole))
        return TalliedTable(plan, groupings, runs, self.rows)
