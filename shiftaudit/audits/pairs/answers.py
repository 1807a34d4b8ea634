"""The model's answers on both sides: as the tables hold them, or from a model that is run here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.models.base import Model, Output, Target, one_score
from shiftaudit.models.features import Feature, Features, stack
from shiftaudit.models.folds import joined, rows_by_code
from shiftaudit.models.leaks import exactness_notes, find_giveaways
from shiftaudit.models.linear import Linear
from shiftaudit.models.planning import plan_for
from shiftaudit.models.scoring import metrics_for, target_of, with_output
from shiftaudit.models.splits import random_folds
from shiftaudit.options.pairs import PairOptions
from shiftaudit.results.logo import giveaway_text
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.parallel import Workers
from shiftaudit.stats.stratified import quantile_codes
from shiftaudit.tables.extraction import Reading
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.table import Table
from shiftaudit.tables.task import Need

FOLDS = 5


@dataclass(frozen=True, slots=True, eq=False)
class Answers:
    metrics: Sequence[Metric]
    readings: Sides[Reading]
    #: Whether the current rows have predictions, as the reference rows then do.
    on_both_sides: bool
    #: What a model that was run here said of every row, with or without a label.
    outputs: Sides[Features] | None
    inferred: dict[str, Any]
    notes: Sequence[str]

    @property
    def predictions(self) -> Sides[Predictions]:
        return Sides(*(reading.predictions for reading in self.readings))


def read_answers(
    pair: Pair, options: PairOptions, *, current_labels: bool, stand_in: bool = True
) -> Answers:
    """Without `current_labels`, every current row is kept and its truth is a placeholder.

    If there are no predictions and no `--model`, a linear model may `stand_in`.
    """
    stored = pair.stored_outputs
    roles = replace(pair.roles, from_model=not stored)
    reference, current = pair.tables
    if not current_labels:
        current = _without(current, roles.label)
    plan = plan_for(pair.model, [reference, current], roles, options)
    on_both_sides = bool(stored) and set(stored) <= set(current.names)
    keeps_weight = current_labels and roles.weight in current.names
    current_plan = replace(
        plan,
        roles=plan.roles if keeps_weight else replace(roles, weight=None),
        task=plan.task if on_both_sides else replace(plan.task, pred=None, scores=()),
    )
    needs: list[Need] = ["pred", "score"]
    readings = Sides(plan.read(reference, needs), current_plan.read(current, needs))
    inferred, notes = plan.inferred, list(plan.task.notes)
    as_stored = Answers(plan.metrics, readings, on_both_sides, None, inferred, plan.task.notes)
    if stored or not (pair.model or stand_in):
        return as_stored

    model = pair.model or Linear()
    try:
        output = _predict(model, pair, readings.reference, options.workers)
    except InputError:
        # Where performance is only an aside, a stand-in that cannot be fitted is no fault.
        if pair.model or not current_labels:
            raise
        return as_stored
    if not pair.model:
        notes.append(
            "The reference holds no predictions, so performance is that of a linear model fitted "
            "on it. Give your own with --pred, --score or --model."
        )
    sides = [np.flatnonzero(pair.is_current == side) for side in (False, True)]
    readings = Sides(
        *(
            replace(each, predictions=with_output(each.predictions, output.take(rows[each.rows])))
            for each, rows in zip(readings, sides, strict=True)
        )
    )
    notes += _leak_notes(pair, readings.reference)
    metrics = metrics_for(readings.reference.predictions, options)
    classes = (*plan.task.classes, *output.other_classes)
    outputs = Sides(*(as_features(o.pred, o.proba, classes) for o in map(output.take, sides)))
    inferred |= {"model": model.name, "metric": [metric.name for metric in metrics]}
    return Answers(metrics, readings, True, outputs, inferred, notes)


def _leak_notes(pair: Pair, reference: Reading) -> list[str]:
    rows, described = reference.predictions, pair.features
    if described is None:
        return []
    leaks = find_giveaways(described.reference.take(reference.rows), target_of(rows), pair.seed)
    return [giveaway_text(leaks)] if leaks else exactness_notes(rows)


def unscored_notes(options: PairOptions, *, task_read: bool) -> list[str]:
    """For a run that measured no performance. No error: a config may set these for all audits."""
    names = ["metric", "weight", "threshold", *(() if task_read else ("task", "positive"))]
    given = [f"--{name}" for name in names if getattr(options, name) not in (None, ())]
    note = f"{', '.join(given)} had no effect, as this run measures no performance."
    return [note] if given else []


def cross_fitted(
    model: Model, features: Features, known: Ints, target: Target, folds: Ints, workers: Workers
) -> Output:
    """Every row's output, by a fit on those `known` rows that lie outside its fold.

    Treating the other rows like the known ones keeps the two sides' outputs comparable.
    """

    def predict(held: Ints) -> Output:
        training = folds[known] != folds[held[0]]
        fitted = model.fit(features.take(known[training]), target.take(training))
        return fitted.predict(features.take(held))

    held = rows_by_code(folds)
    return joined(list(workers.map(predict, held, label=f"Fitting {model.name}")), held)[1]


def reweighted(rows: Predictions, weights: Floats) -> Predictions:
    return replace(rows, weight=weights if rows.weight is None else rows.weight * weights)


def as_features(pred: Any, score: Floats | None, classes: Sequence[str]) -> Features:
    """A model's answers as columns: the prediction, and the score or the top class's score."""
    columns = []
    if pred is not None:
        kind: Any = "category" if classes else "number"
        columns.append(Feature("prediction", kind, pred, tuple(classes)))
    if score is not None:
        columns.append(Feature("score", "number", one_score(score)))
    return Features(tuple(columns))


def answer_cells(pred: Ints, score: Floats | None, slices: int) -> Ints:
    """Codes that sort rows by their predicted class, then into slices by their score."""
    cells = np.unique(pred, return_inverse=True)[1] * slices
    if score is not None and slices > 1:
        for rows in rows_by_code(cells):
            cells[rows] += quantile_codes(score[rows], slices)
    return cells


def _predict(model: Model, pair: Pair, reference: Reading, workers: Workers) -> Output:
    described = pair.features or pair.embedding
    if described is None:
        raise InputError(
            "The tables have no predictions, and no features to make them from. "
            "Name the columns with --pred, --score or --features."
        )
    features, target = stack(described), target_of(reference.predictions)
    if model.ready:
        return model.as_given(target).predict(features)
    known = reference.places
    folds = random_folds(features.rows, FOLDS, seed=pair.seed, clusters=pair.units)
    return cross_fitted(model, features, known, target, folds, workers)


def _without(table: Table, column: str | None) -> Table:
    return replace(table, columns={c: v for c, v in table.columns.items() if c != column})
