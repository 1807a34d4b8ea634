"""Scores a policy's predictions by period, and each refit against the model that it replaced."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict

from shiftaudit.audits.backtest.history import History
from shiftaudit.audits.backtest.replay import Played, Tenure
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import evaluate, score
from shiftaudit.models.folds import joined
from shiftaudit.models.scoring import with_output
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.results.backtest import PERIOD, Policy, Refit
from shiftaudit.tables.groupings import Grouping
from shiftaudit.tables.predictions import Predictions


def replayed_predictions(history: History, played: Played) -> Predictions:
    held = [np.arange(tenure.rows.start, tenure.rows.stop) for tenure in played.tenures]
    rows, output = joined([tenure.output for tenure in played.tenures], held)
    return with_output(history.truth.take(rows), output)


def periods_of(history: History, labels: Sequence[str]) -> Grouping:
    """The replayed rows by batch. A batch with no labels is no group."""
    places = history.places[history.row_at(history.reference) :]
    batches = history.calendar.bounds.searchsorted(places, "right") - 1
    present, codes = np.unique(batches, return_inverse=True)
    return Grouping((PERIOD,), codes, [(labels[batch],) for batch in present])


def score_policy(
    name: str,
    played: Played,
    history: History,
    labels: Sequence[str],
    metrics: Sequence[Metric],
    options: BacktestOptions,
) -> Policy:
    predictions = replayed_predictions(history, played)
    replayed = slice(history.row_at(history.reference), None)
    groupings = [grouping.take(replayed) for grouping in history.groupings]
    by_group = evaluate(predictions, groupings, metrics[:1], options) if groupings else None
    ranking = options.replace(ignore_group=None) if groupings else options
    comparisons = [_refit(tenure, history, labels, metrics[0]) for tenure in played.tenures[1:]]
    return Policy(
        **asdict(evaluate(predictions, [periods_of(history, labels)], metrics, ranking)),
        policy=name,
        refits=len(comparisons),
        comparisons=comparisons,
        worst_group=by_group.worst[by_group.primary] if by_group else None,
    )


def _refit(tenure: Tenure, history: History, labels: Sequence[str], metric: Metric) -> Refit:
    truth = history.truth.take(tenure.rows)
    new, old = (
        score(with_output(truth, output), [metric]).metrics[metric.name]
        for output in (tenure.output, tenure.replaced or tenure.output)
    )
    worse = None
    if new.value is not None and old.value is not None:
        worse = metric.scale.badness(new.value) > metric.scale.badness(old.value)
    return Refit(
        period=labels[tenure.start],
        trained_on=tenure.trained_on,
        n=len(truth),
        new=new,
        old=old,
        worse=worse,
    )
