"""The one per-group evaluator: folds, strengths, batches and slices are all groups of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.measured import Measured
from shiftaudit.metrics.summary import MeasuredGrouping, summarise
from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Grouped, Scored
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.parallel import Workers
from shiftaudit.tables.groupings import Grouping, Values
from shiftaudit.tables.predictions import Predictions


@dataclass(frozen=True, slots=True)
class TalliedGrouping:
    """A grouping's ledger, whose groups are numbered `group * runs + run`."""

    columns: Sequence[str]
    values: Sequence[Values]
    ledger: Ledger


def measure(rows: Predictions, group: Ints, count: int, metrics: Sequence[Metric]) -> Measured:
    """Every metric for groups numbered 0 to `count` − 1, as arrays."""
    return Measured.of(_ledger(rows, group, metrics), count, metrics, rows.runs)


def score(rows: Predictions, metrics: Sequence[Metric]) -> Scored:
    """Every metric on all the rows."""
    return measure(rows, np.zeros(len(rows), np.int8), 1, metrics).scored()[0]


def evaluate(
    rows: Predictions,
    groupings: Sequence[Grouping],
    metrics: Sequence[Metric],
    options: RankOptions | None = None,
) -> Grouped:
    """Scores overall and per group, ranked. With no groupings, all the rows are one group."""
    tallied = [
        TalliedGrouping(grouping.columns, grouping.values, _ledger(rows, grouping.codes, metrics))
        for grouping in groupings or [Grouping.whole(len(rows))]
    ]
    return evaluate_tallies(tallied, metrics, options, runs=rows.runs)


def evaluate_tallies(
    groupings: Sequence[TalliedGrouping],
    metrics: Sequence[Metric],
    options: RankOptions | None,
    *,
    runs: int,
    mix: Mapping[Values, float] | None = None,
) -> Grouped:
    first = groupings[0]
    run_of_group = np.arange(len(first.values) * runs) % runs
    work = [(Ledger.merged([first.ledger.renumbered(run_of_group)]), 1)]
    work += [(grouping.ledger, len(grouping.values)) for grouping in groupings]
    overall, *measured = _workers(first.ledger, options).stream(
        lambda each: Measured.of(*each, metrics, runs), work
    )
    columns = {column: None for grouping in groupings for column in grouping.columns}
    return summarise(
        overall,
        [
            MeasuredGrouping(grouping.columns, grouping.values, found)
            for grouping, found in zip(groupings, measured, strict=True)
        ],
        Exclusions() if options is None else Exclusions.of(options, columns),
        runs=runs,
        mix=mix,
    )


def _ledger(rows: Predictions, group: Ints, metrics: Sequence[Metric]) -> Ledger:
    if rows.run is not None:
        group = group.astype(np.intp) * rows.runs + rows.run
    return Ledger.of(rows, group, metrics)


def _workers(ledger: Ledger, options: RankOptions | None) -> Workers:
    """Threads pay once there is much to sort, until their copies of the scores cost too much."""
    ranked = sum(len(part.truth) for part in ledger.ranked)
    return options.workers if options and 50_000 < ranked <= 15_000_000 else Workers(1)
