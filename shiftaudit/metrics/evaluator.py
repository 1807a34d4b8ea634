"""The one per-group evaluator: folds, strengths, batches and slices are all groups of rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.ledger import Ledger, wanted_for
from shiftaudit.metrics.measured import Measured
from shiftaudit.metrics.ranks.ranking import rank
from shiftaudit.metrics.summary import MeasuredGrouping, summarise
from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Grouped, Scored
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.parallel import Workers
from shiftaudit.tables.groupings import Grouping, Values
from shiftaudit.tables.predictions import Predictions

#: Threads pay only where there are more rows than this to rank.
_ROWS_FOR_THREADS = 100_000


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
    return evaluate_tallies(
        finished(tallied, metrics, options, runs=rows.runs), metrics, options, runs=rows.runs
    )


def with_overall(groupings: Sequence[TalliedGrouping], runs: int) -> list[TalliedGrouping]:
    """The groupings, after one that has all the rows in a single group."""
    first = groupings[0]
    run_of_group = np.arange(len(first.values) * runs) % runs
    overall = Ledger.merged([first.ledger.renumbered(run_of_group)])
    return [TalliedGrouping((), [()], overall), *groupings]


def finished(
    groupings: Sequence[TalliedGrouping],
    metrics: Sequence[Metric],
    options: RankOptions | None,
    *,
    runs: int,
    paired: Sequence[Metric] = (),
) -> list[TalliedGrouping]:
    """`with_overall`, and with the rows ranked for them all by one sort.

    The `paired` metrics can then be compared with another model's.
    """
    groupings = with_overall(groupings, runs)
    if not groupings[0].ledger.ranked:
        return groupings
    divisions = [(each.ledger.ranked, len(each.values) * runs) for each in groupings]
    rankings = rank(divisions, wanted_for(metrics, paired), workers_for(groupings, options))
    return [
        replace(each, ledger=replace(each.ledger, ranking=ranking))
        for each, ranking in zip(groupings, rankings, strict=True)
    ]


def evaluate_tallies(
    groupings: Sequence[TalliedGrouping],
    metrics: Sequence[Metric],
    options: RankOptions | None,
    *,
    runs: int,
    mix: Mapping[Values, float] | None = None,
) -> Grouped:
    """Of groupings that are `finished`."""
    overall, *measured = workers_for(groupings, options).stream(
        lambda each: Measured.of(each.ledger, len(each.values), metrics, runs), groupings
    )
    groupings = groupings[1:]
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


def workers_for(groupings: Sequence[TalliedGrouping], options: RankOptions | None) -> Workers:
    ranked = sum(map(len, groupings[0].ledger.ranked))
    return options.workers if options and ranked > _ROWS_FOR_THREADS else Workers(1)
