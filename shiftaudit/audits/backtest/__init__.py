"""When should the model be retrained, and on what?"""

from collections.abc import Mapping, Sequence
from functools import partial

import pyarrow as pa

from shiftaudit.audits.backtest.history import History, Service
from shiftaudit.audits.backtest.loading import load
from shiftaudit.audits.backtest.policies import ALL, Rule, choose_rules, policies_of
from shiftaudit.audits.backtest.replay import Played, Replay
from shiftaudit.audits.backtest.scoring import periods_of, replayed_predictions, score_policies
from shiftaudit.audits.backtest.triggers import after_drift, scheduled
from shiftaudit.audits.streams.batching import Batches
from shiftaudit.models.base import Model, ModelError
from shiftaudit.models.loading import open_model
from shiftaudit.models.scoring import metrics_for, with_output
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.results.backtest import PERIOD, Backtest
from shiftaudit.results.record import Findings
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.tables.arrays import decoded, from_numpy

#: Starting processes takes longer than replaying fewer rows than this does.
_WORTH_PROCESSES = 5_000


def run(options: BacktestOptions) -> Findings[Backtest]:
    model = _open_trainable(options)
    loaded = load(model, options)
    history, labels = loaded.history, loaded.batches.labels
    whens, rows = choose_rules(
        options,
        reference=history.reference,
        replayed=len(labels) - history.reference,
        has_dates=history.calendar.has_dates,
    )
    _check_used(whens, options)
    first = _first_model(history, labels[history.reference], options)
    glance = with_output(history.truth.take(slice(1)), history.predict(first.fitted, slice(1)))
    metrics = metrics_for(glance, options)
    metrics[0].scale.require_direction(metrics[0].name, "Ranking the policies")
    schedules = {when: scheduled(history, when.span) for when in whens if when.span}
    for when in whens:
        if when.kind == "drift":
            schedules[when] = after_drift(history, loaded.features, options)
    replay = Replay(
        history=history, first=first, schedules=schedules, metric=metrics[0], options=options
    )
    policies = policies_of(whens, rows)
    processes = model.holds_gil and len(history.truth) > _WORTH_PROCESSES
    results = options.workers.map(replay, policies, label="Replaying", processes=processes)
    plays = {policy.name: played for policy, played in zip(policies, results, strict=True)}
    return Findings(
        result=Backtest(
            policies=score_policies(plays, history, labels, metrics, options),
            periods=labels[history.reference :],
            first_trained_on=first.trained_on,
        ),
        inputs=[loaded.input],
        inferred=loaded.inferred
        | {
            "metric": [metric.name for metric in metrics],
            "retrain": [when.text for when in whens],
            "train_on": [rule.text for rule in rows],
        },
        notes=[*loaded.notes, *_failure_notes(plays, labels)],
        rows=partial(_rows, history, loaded.batches, plays),
    )


def _check_used(whens: Sequence[Rule], options: BacktestOptions) -> None:
    if not any(when.text in ("drift", "drop") for when in whens):
        options.refuse(["alpha", "horizon", "min_change"], "is for --retrain drift or drop.")


def _open_trainable(options: BacktestOptions) -> Model:
    options.refuse(["pred", "score"], "has no use here, as backtest makes its own predictions.")
    model = open_model(options)
    if not model.trainable:
        raise InputError(
            f"The model {model.name} has no fit method, so it cannot be retrained. "
            "Give an estimator with fit and predict, or one of linear, gbm and forest."
        )
    model.check_groups(options.by)
    return model


def _first_model(history: History, label: str, options: BacktestOptions) -> Service:
    if history.row_at(history.reference) == len(history.truth):
        raise InputError(f"No row from batch {label} on has a label, so nothing can be scored.")
    try:
        [first] = options.workers.map(partial(history.serve, ALL), [history.reference])
    except ModelError as error:
        remedy = " or shorten --label-delay" if options.label_delay else ""
        raise InputError(
            f"The first model cannot be fitted before batch {label}. {error} "
            f"Raise --reference-batches{remedy}."
        ) from error
    return first


def _failure_notes(plays: Mapping[str, Played], labels: Sequence[str]) -> list[str]:
    return [
        f"Under {name!r}, {counted(len(played.failures), 'refit')} failed and the old model "
        f"served on, first before batch {labels[batch]}: {why}"
        for name, played in plays.items()
        for batch, why in played.failures[:1]
    ]


def _rows(history: History, batches: Batches, plays: Mapping[str, Played]) -> pa.Table:
    """Each replayed row's place in the table, its label, and each policy's prediction."""
    periods, classes = periods_of(history, batches.labels), history.truth.task.classes
    answers = {"y_true": history.truth.truth[history.replayed]} | {
        name: replayed_predictions(history, played).need("pred") for name, played in plays.items()
    }
    columns = {
        "row": from_numpy(batches.order[history.places[history.replayed]]),
        PERIOD: decoded(periods.codes, (label for (label,) in periods.values)),
        **{
            name: decoded(values, classes) if classes else from_numpy(values)
            for name, values in answers.items()
        },
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))
