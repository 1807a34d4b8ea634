"""The model's predictions and scores, as columns to compare."""

import numpy as np

from shiftaudit.audits.pairs.answers import Answers
from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.audits.predicted import look_like_classes
from shiftaudit.models.features import Features
from shiftaudit.models.reading import read_features
from shiftaudit.options.shift import ShiftOptions


def output_columns(
    pair: Pair, answers: Answers | None, options: ShiftOptions
) -> Sides[Features] | None:
    if answers and pair.model:
        return answers.outputs
    stored = pair.shared(pair.stored_outputs)
    if stored is None:
        return None
    pred = stored.reference.columns[0]
    if pred.name != pair.roles.pred or pred.kind != "number":
        return stored
    task = answers.predictions.reference.task.kind if answers else options.task
    values = np.concatenate([side[pred.name].values for side in stored])
    # Where labels say classes, a column of predictions may still hold probabilities.
    if task == "regression" or not look_like_classes(values, however_many=task is not None):
        return stored
    both = read_features(pair.stacked([pred.name]), [pred.name], {pred.name: "text"})
    classes = both.take(slice(len(pred.values))), both.take(slice(len(pred.values), None))
    return Sides(
        *(Features((*own, *side.columns[1:])) for own, side in zip(classes, stored, strict=True))
    )
