"""What the model says of each row: as columns to watch, and beside the labels to be scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.audits.predicted import look_like_classes
from shiftaudit.metrics.plan import Plan
from shiftaudit.models.base import Model, Output, Target, one_score
from shiftaudit.models.features import Feature, Features
from shiftaudit.models.folds import out_of_fold
from shiftaudit.models.planning import plan_for
from shiftaudit.models.reading import empty_row_notes, read_features
from shiftaudit.models.scoring import metrics_for, target_of, with_output
from shiftaudit.models.splits import random_folds
from shiftaudit.options.drift import DriftOptions
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.table import Table

#: Of a list of class scores, more than this many are watched through their largest alone.
_MOST_SCORES = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Labelled:
    plan: Plan
    predictions: Predictions
    #: Their places in the table, rising.
    rows: Ints
    notes: list[str]


@dataclass(frozen=True, slots=True)
class Outputs:
    columns: Sequence[Feature]
    labelled: Labelled | None
    notes: Sequence[str] = ()


def read_outputs(table: Table, reference: int, roles: Roles, options: DriftOptions) -> Outputs:
    """From a table that holds them. Its first `reference` rows are the reference."""
    names = [*filter(None, [roles.pred]), *roles.score]
    if not names:
        return Outputs((), None)
    columns = list(read_features(table, names))
    start = reference if all(column.missing[:reference].all() for column in columns) else 0
    labelled = None
    if _has_labels(table, roles, start):
        scored = table.take(np.arange(start, table.rows)) if start else table
        labelled = _labelled(None, scored, roles, options)
        labelled = replace(labelled, rows=labelled.rows + start)
    if start:
        note = (
            "The reference has no predictions, so the model's outputs are not watched, "
            "and performance is measured against the first labelled batches."
        )
        return Outputs((), labelled, [note])
    # Judged on the reference alone, so that neither labels nor later rows change the streams.
    pred = columns[0]
    if roles.pred and pred.kind == "number" and look_like_classes(pred.values[:reference]):
        columns[0] = read_features(table, [roles.pred], {roles.pred: "text"}).columns[0]
    scores = columns[bool(roles.pred) :]
    if sum(np.prod(score.values.shape[1:], dtype=int) for score in scores) > _MOST_SCORES:
        largest = Features(tuple(scores)).numbers().max(axis=1)
        columns[bool(roles.pred) :] = [Feature("(top score)", "number", largest)]
    return Outputs(columns, labelled)


def predict_outputs(
    model: Model,
    table: Table,
    features: Features,
    bounds: Ints,
    roles: Roles,
    groups: Ints | None,
    options: DriftOptions,
) -> Outputs:
    """A model that came fitted is used as it is. Any other is fitted on the reference.

    The batches lie between successive `bounds`, and the reference before the first.
    """
    labelled = _labelled(model, table, roles, options) if _has_labels(table, roles, 0) else None
    if labelled and not model.ready:
        labelled = _without_blanks(labelled, features, bounds)
    known = 0 if labelled is None else int(labelled.rows.searchsorted(bounds[0]))
    if model.ready:
        classes = tuple(map(str, getattr(getattr(model, "model", None), "classes_", ())))
        target = target_of(labelled.predictions) if labelled else Target(np.empty(0), classes)
        output = model.as_given(target).predict(features)
    elif labelled and known:
        rows = labelled.rows[:known]
        codes = None if groups is None else groups[rows]
        target = target_of(labelled.predictions.take(slice(known)), codes)
        output = _fitted_on(model, features, rows, target, options)
    else:
        raise InputError(
            f"--model {model.name} is fitted on the reference, which has no labels. "
            "Name their column with --label, or give a model that is already fitted."
        )
    if labelled:
        predictions = with_output(labelled.predictions, output.take(labelled.rows))
        plan = replace(labelled.plan, metrics=tuple(metrics_for(predictions, options)))
        labelled = replace(labelled, predictions=predictions, plan=plan)
    return Outputs(_as_columns(output, target.classes), labelled, empty_row_notes(features))


def _without_blanks(labelled: Labelled, features: Features, bounds: Ints) -> Labelled:
    """A row with no feature says nothing of the model, and its error would hide a real change.

    Where such rows are most of a batch they stay, so that an outage cannot pass for good scores.
    """
    blank = features.empty_rows()[labelled.rows]
    if not blank.any():
        return labelled
    batch = bounds.searchsorted(labelled.rows, "right")
    kept = ~blank | (2 * np.bincount(batch, blank) > np.bincount(batch))[batch]
    return replace(
        labelled,
        predictions=labelled.predictions.take(kept),
        rows=labelled.rows[kept],
        notes=[*labelled.notes, *_unscored({"a label but no feature": int((~kept).sum())})],
    )


def _unscored(counts: Mapping[str, int]) -> list[str]:
    return [
        f"Watched but not scored: {counted(count, 'row')} with {reason}."
        for reason, count in counts.items()
        if count
    ]


def _fitted_on(
    model: Model, features: Features, rows: Ints, target: Target, options: DriftOptions
) -> Output:
    """Predictions for every row, which for the training rows themselves are out of fold."""
    training = features.take(rows)
    folds = random_folds(len(rows), seed=options.seed, clusters=target.clusters)
    held_out = out_of_fold(model, training, target, folds, options.workers)
    [output] = options.workers.map(lambda _: model.fit(training, target).predict(features), [0])
    pred, proba = output.pred.copy(), None
    pred[rows] = held_out.pred
    if output.proba is not None and held_out.proba is not None:
        proba = output.proba.copy()
        proba[rows] = held_out.proba
    return Output(pred, proba)


def _as_columns(output: Output, classes: tuple[str, ...]) -> list[Feature]:
    if not classes:
        return [Feature("(prediction)", "number", output.pred)]
    columns = [Feature("(prediction)", "category", output.pred, classes + output.other_classes)]
    if output.proba is not None:
        name, own = ("(score)", 2) if len(classes) == 2 else ("(top score)", None)
        columns.append(Feature(name, "number", one_score(output.proba[:, :own])))
    return columns


def _has_labels(table: Table, roles: Roles, start: int) -> bool:
    if roles.label is None:
        return False
    return not read_features(table, [roles.label]).columns[0].missing[start:].all()


def _labelled(model: Model | None, table: Table, roles: Roles, options: DriftOptions) -> Labelled:
    plan = plan_for(model, [table], roles, options)
    reading = plan.read(table)
    return Labelled(
        plan=plan,
        predictions=reading.predictions,
        rows=reading.places,
        notes=[*plan.task.notes, *_unscored(reading.left_out)],
    )
