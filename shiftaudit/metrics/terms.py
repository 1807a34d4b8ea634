"""What each family of metrics tallies of a row."""

import numpy as np

from shiftaudit.metrics.counts import NO_CLASS
from shiftaudit.metrics.tally import Terms
from shiftaudit.runtime.arrays import Floats
from shiftaudit.tables.predictions import NO_PREDICTION, Predictions

#: The inner edges of ECE's ten equal bins, each closed on the right.
_CONFIDENCE_EDGES = np.linspace(0, 1, 11)[1:-1]
#: Probabilities are clipped this far from 0 and 1, as scikit-learn's `log_loss` does.
_EPSILON = float(np.finfo(float).eps)


def correct(rows: Predictions) -> Terms:
    return Terms(labels=[rows.truth == rows.need("pred")])


def passed(rows: Predictions) -> Terms:
    return Terms(labels=[rows.need("value") > 0])


def binary_confusion(rows: Predictions) -> Terms:
    return Terms(labels=[rows.truth, rows.need("pred")])


def confusion(rows: Predictions) -> Terms:
    offset = np.int32(NO_CLASS - NO_PREDICTION)
    return Terms(labels=[rows.truth + offset, rows.need("pred") + offset])


def covered(rows: Predictions) -> Terms:
    return Terms(labels=[(rows.need("lower") <= rows.truth) & (rows.truth <= rows.need("upper"))])


def width(rows: Predictions) -> Terms:
    return Terms(variables=[rows.need("upper") - rows.need("lower")])


def value(rows: Predictions) -> Terms:
    return Terms(variables=[rows.need("value")])


def error(rows: Predictions) -> Terms:
    return Terms(variables=[_error(rows)])


def absolute_error(rows: Predictions) -> Terms:
    return Terms(variables=[np.abs(_error(rows))])


def squared_error(rows: Predictions) -> Terms:
    return Terms(variables=[np.square(_error(rows))])


def truth_and_error(rows: Predictions) -> Terms:
    return Terms(variables=[rows.truth, _error(rows)], degree=2)


def truth_and_pred(rows: Predictions) -> Terms:
    return Terms(variables=[rows.truth, rows.need("pred")], degree=2)


def log_loss(rows: Predictions) -> Terms:
    return Terms(variables=[-np.log(np.clip(_chance_of_truth(rows), _EPSILON, 1 - _EPSILON))])


def brier(rows: Predictions) -> Terms:
    score, chance = rows.need("score"), _chance_of_truth(rows)
    others = 0 if score.ndim == 1 else np.maximum(np.square(score).sum(axis=1) - chance**2, 0)
    return Terms(variables=[(1 - chance) ** 2 + others])


def calibration(rows: Predictions) -> Terms:
    """Of the positive class's probability; with several classes, of the likeliest one's."""
    score = rows.need("score")
    confidence = score if score.ndim == 1 else score.max(axis=1)
    outcome = rows.truth if score.ndim == 1 else rows.truth == score.argmax(axis=1)
    return Terms(
        labels=[np.searchsorted(_CONFIDENCE_EDGES, confidence)],
        variables=[outcome - confidence, confidence * (1 - confidence)],
    )


def _error(rows: Predictions) -> Floats:
    return np.subtract(rows.need("pred"), rows.truth, dtype=float)


def _chance_of_truth(rows: Predictions) -> Floats:
    score = rows.need("score").astype(float, copy=False)
    if score.ndim == 1:
        return np.where(rows.truth, score, 1 - score)
    return score[np.arange(len(score)), rows.truth]
