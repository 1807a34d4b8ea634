"""Tallies a table of any length chunk by chunk, with the same result as reading it whole."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeAlias

from shiftaudit.metrics.job import Job
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.pairs import pair_ledger
from shiftaudit.metrics.plan import Plan
from shiftaudit.metrics.rivals import read_together
from shiftaudit.metrics.sums import Chunk, RowCounts, Sums, TalliedTable
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.progress import with_progress
from shiftaudit.tables.groupings import (
    raw_grouping,
)
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table

#: Gives some rows, as one table for each model. The first one's holds the groups.
_Part: TypeAlias = Callable[[], Sequence[Table]]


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
) -> Sums:
    sums = Sums(job)
    chunks = workers.spread(partial(_tally_chunk, job, plans), parts)
    for chunk in with_progress(chunks, label="Reading", total=None):
        sums.add(chunk)
    return sums


def _tally_chunk(job: Job, plans: Sequence[Plan] | None, part: _Part) -> Chunk:
    tables = part()
    table, surveys = tables[0], job.surveys(tables)
    if plans is None:
        return Chunk(surveys, table.rows)
    try:
        readings = read_together(plans, tables)
    except InputError as error:
        return Chunk(surveys, table.rows, error=error.with_traceback(None))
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
    return Chunk(surveys, table.rows, rows, groupings, clusters.values if clusters else ())
