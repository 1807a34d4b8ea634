"""Scores a policy's predictions by period, and each refit against the model that it replaced."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import asdict, replace

from shiftaudit.audits.backtest.history import History
from shiftaudit.audits.backtest.replay import Played
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.differences import Pairing, paired_difference
from shiftaudit.metrics.evaluator import evaluate
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.measured import Measured, plain
from shiftaudit.metrics.pairs import pair_ledger
from shiftaudit.models.base import Output
from shiftaudit.models.folds import joined
from shiftaudit.models.scoring import with_output
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.results.backtest import PERIOD, Policy, Refit
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.stats.multiplicity import holm
from shiftaudit.tables.groupings import Grouping
from shiftaudit.tables.predictions import Predictions


def replayed_predictions(history: History, played: Played) -> Predictions:
    return _predictions(history, [(tenure.rows, tenure.output) for tenure in played.tenures])


def _predictions(history: History, parts: Sequence[tuple[slice, Output]]) -> Predictions:
    held = [np.arange(rows.start, rows.stop) for rows, _ in parts]
    rows, output = joined([output for _, output in parts], held)
    return with_output(history.truth.take(rows), output)


def periods_of(history: History, labels: Sequence[str]) -> Grouping:
    """The replayed rows by batch. A batch with no labels is no group."""
    places = history.places[history.replayed]
    batches = history.calendar.bounds.searchsorted(places, "right") - 1
    present, codes = np.unique(batches, return_inverse=True)
    return Grouping((PERIOD,), codes, [(labels[batch],) for batch in present])


def score_policies(
    plays: Mapping[str, Played],
    history: History,
    labels: Sequence[str],
    metrics: Sequence[Metric],
    options: BacktestOptions,
) -> list[Policy]:
    """Best first."""
    periods, metric = periods_of(history, labels), metrics[0]
    groupings = [grouping.take(history.replayed) for grouping in history.groupings]
    ranking = options.replace(ignore_group=None) if groupings else options
    never = replayed_predictions(history, plays["never"])
    policies, p_values = [], []
    for name, played in plays.items():
        predictions = replayed_predictions(history, played)
        by_group = evaluate(predictions, groupings, [metric], options) if groupings else None
        comparisons = _refits(played, history, labels, metric)
        p_values.append(_compare(predictions, never, np.zeros(len(never), int), 1, metric)[1][0])
        policies.append(
            Policy(
                **asdict(evaluate(predictions, [periods], metrics, ranking)),
                policy=name,
                refits=len(comparisons),
                comparisons=comparisons,
                worst_group=by_group.worst[metric.name] if by_group else None,
            )
        )
    corrected = plain(holm(np.nan_to_num(p_values[1:], nan=1.0)))
    policies[1:] = [replace(x, p_better=p) for x, p in zip(policies[1:], corrected, strict=True)]
    return sorted(policies, key=_rank)


def _rank(policy: Policy) -> tuple[float, int]:
    value = policy.overall.metrics[policy.primary].value
    return np.inf if value is None else policy.scale.badness(value), policy.refits


def _compare(
    first: Predictions, second: Predictions, group: Ints, count: int, metric: Metric
) -> tuple[Pairing, Floats]:
    """Also gives each group's p-value that the second is the worse."""
    ledgers = Ledger.of(first, group, [metric]), Ledger.of(second, group, [metric])
    pairing = Pairing(*ledgers, pair_ledger(first, second, group, [metric]))
    return pairing, paired_difference(pairing, count, metric)[1]


def _refits(played: Played, history: History, labels: Sequence[str], metric: Metric) -> list[Refit]:
    tenures = played.tenures[1:]
    if not tenures:
        return []
    old = _predictions(history, [(t.rows, t.replaced or t.output) for t in tenures])
    new = _predictions(history, [(t.rows, t.output) for t in tenures])
    group = np.repeat(np.arange(len(tenures)), [t.rows.stop - t.rows.start for t in tenures])
    pairing, p_worse = _compare(old, new, group, len(tenures), metric)
    before, after = (
        Measured.of(ledger, len(tenures), [metric]).scored()
        for ledger in (pairing.first, pairing.second)
    )
    corrected = holm(np.nan_to_num(p_worse, nan=1.0)).tolist()
    refits = []
    for tenure, was, became, p in zip(tenures, before, after, corrected, strict=True):
        scores = was.metrics[metric.name], became.metrics[metric.name]
        badness = [metric.scale.badness(each.value) for each in scores if each.value is not None]
        refits.append(
            Refit(
                period=labels[tenure.start],
                trained_on=tenure.trained_on,
                n=became.n,
                new=scores[1],
                old=scores[0],
                worse=badness[1] > badness[0] if len(badness) == 2 else None,
                p_worse=p,
            )
        )
    return refits
