"""When should the model be retrained, and on what?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from shiftaudit.audits.backtest.calendar import Calendar
from shiftaudit.audits.backtest.history import History, Service
from shiftaudit.audits.backtest.policies import ALL, Plan, choose_rules, history_span, plans_of
from shiftaudit.audits.backtest.replay import Played, Replay
from shiftaudit.audits.backtest.scoring import periods_of, replayed_predictions, score_policy
from shiftaudit.audits.backtest.triggers import after_drift, scheduled
from shiftaudit.audits.streams.batching import Cutter, in_order, read_input, require_later_batches
from shiftaudit.metrics import plan as scoring
from shiftaudit.models.base import Model, ModelError
from shiftaudit.models.choosing import candidate_columns, choose_features
from shiftaudit.models.loading import open_model
from shiftaudit.models.reading import read_features
from shiftaudit.models.scoring import metrics_for, roles_of, with_output
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.options.streams import DEFAULT_REFERENCE_BATCHES
from shiftaudit.results.backtest import PERIOD, Backtest, Policy
from shiftaudit.results.record import Findings
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError, counted
from shiftaudit.tables.arrays import decoded, from_numpy
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import grouping_columns, read_grouping
from shiftaudit.tables.roles import find_roles
from shiftaudit.tables.source import open_source

#: Starting processes takes longer than replaying fewer rows than this does.
_WORTH_PROCESSES = 5_000


def run(options: BacktestOptions) -> Findings[Backtest]:
    model = _open_trainable(options)
    source = open_source(options)
    cutter, roles = Cutter.of(source, options), find_roles(source, options, from_model=True)
    by = grouping_columns(source, options.by)
    grouped = [column for columns in by for column in columns]
    whole = source.read(
        [*candidate_columns(source, options), *roles.columns, *grouped, *cutter.columns]
    )
    batches, reference = cutter.cut(whole), options.reference_batches or DEFAULT_REFERENCE_BATCHES
    require_later_batches(whole, len(batches.labels), reference)
    has_dates = batches.times is not None and batches.times.dtype.kind == "M"
    replayed = len(batches.labels) - reference
    whens, rows = choose_rules(options, reference=reference, replayed=replayed, has_dates=has_dates)
    calendar = Calendar(
        bounds=batches.bounds,
        times=np.empty(0) if batches.times is None else batches.times,
        starts=np.empty(0) if batches.starts is None else batches.starts,
        delay=history_span(options.label_delay or "0", "--label-delay", has_dates),
    )

    table = in_order(whole, batches.order)
    past = table.take(np.arange(batches.bounds[reference]))
    taken = cutter.roles | roles_of(source, options, roles)
    chosen = choose_features(source, past, options, taken, needed=model.columns)
    features = read_features(table, chosen.names)
    edges = find_edges(source, options.bins, grouped, past)
    plan = scoring.Plan.of([table], roles, options)
    reading = plan.read(table)
    history = History(
        model=model,
        calendar=calendar,
        places=np.arange(table.rows)[reading.rows],
        features=features.take(reading.rows),
        truth=reading.predictions,
        groupings=[read_grouping(table, columns, edges).take(reading.rows) for columns in by],
        reference=reference,
    )

    first = _first_model(history, batches.labels[reference], options)
    glance = with_output(history.truth.take(slice(1)), history.predict(first.fitted, slice(1)))
    plan = replace(plan, metrics=tuple(metrics_for(glance, options)))
    if plan.metrics[0].scale.direction == "none":
        raise InputError(
            f"{plan.metrics[0].name} cannot rank policies. Put another --metric first."
        )
    schedules = {when: scheduled(history, when.span) for when in whens if when.span}
    schedules |= {w: after_drift(history, features, options) for w in whens if w.kind == "drift"}
    replay = Replay(
        history=history, first=first, schedules=schedules, metric=plan.metrics[0], options=options
    )
    plans, processes = plans_of(whens, rows), model.holds_gil and table.rows > _WORTH_PROCESSES
    plays = list(options.workers.map(replay, plans, label="Replaying", processes=processes))
    policies = [
        score_policy(each.name, played, history, batches.labels, plan.metrics, options)
        for each, played in zip(plans, plays, strict=True)
    ]
    return Findings(
        result=Backtest(
            policies=sorted(policies, key=_rank),
            periods=batches.labels[reference:],
            first_trained_on=first.trained_on,
        ),
        inputs=[read_input(whole, "data", batches.left_out | dict(reading.left_out))],
        inferred=plan.inferred
        | {"model": model.name, "features": list(chosen.names), "bin_edges": edges}
        | {"retrain": [when.text for when in whens], "train_on": [rule.text for rule in rows]},
        notes=[
            *(*source.notes, *batches.notes, *chosen.notes, *plan.task.notes),
            *_failure_notes(plans, plays, batches.labels),
        ],
        rows=partial(_rows, history, batches.labels, batches.order, plans, plays),
    )


def _open_trainable(options: BacktestOptions) -> Model:
    if options.pred or options.score:
        raise InputError("backtest makes its own predictions. Leave out --pred and --score.")
    model = open_model(options)
    if not model.trainable:
        raise InputError(
            f"The model {model.name} has no fit method, so it cannot be retrained. "
            "Give an estimator with fit and predict, or one of linear, gbm and forest."
        )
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


def _rank(policy: Policy) -> tuple[float, int]:
    value = policy.overall.metrics[policy.primary].value
    return np.inf if value is None else policy.scales[policy.primary].badness(value), policy.refits


def _failure_notes(
    plans: Sequence[Plan], plays: Sequence[Played], labels: Sequence[str]
) -> list[str]:
    return [
        f"Under {plan.name!r}, {counted(len(played.failures), 'refit')} failed and the old model "
        f"served on, first before batch {labels[batch]}: {why}"
        for plan, played in zip(plans, plays, strict=True)
        for batch, why in played.failures[:1]
    ]


def _rows(
    history: History,
    labels: Sequence[str],
    order: Ints,
    plans: Sequence[Plan],
    plays: Sequence[Played],
) -> pa.Table:
    """Each replayed row's place in the table, its label, and each policy's prediction."""
    replayed, classes = slice(history.row_at(history.reference), None), history.truth.task.classes
    periods = periods_of(history, labels)
    answers = {"y_true": history.truth.truth[replayed]} | {
        plan.name: replayed_predictions(history, played).need("pred")
        for plan, played in zip(plans, plays, strict=True)
    }
    columns = {
        "row": from_numpy(order[history.places[replayed]]),
        PERIOD: decoded(periods.codes, (label for (label,) in periods.values)),
        **{
            name: decoded(values, classes) if classes else from_numpy(values)
            for name, values in answers.items()
        },
    }
    return pa.Table.from_arrays(list(columns.values()), list(columns))
