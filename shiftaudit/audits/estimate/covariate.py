"""Covariate shift: reference rows weighted to look like the current ones."""

from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.audits.pairs.answers import Answers, as_features
from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.precision import in_one_precision
from shiftaudit.audits.pairs.sides import Sides, take_rows
from shiftaudit.audits.pairs.telling import affordable_rows, deal, fold_count, sample_rows
from shiftaudit.models.domain import DomainClassifier
from shiftaudit.models.features import Features
from shiftaudit.runtime.arrays import Bools, Floats
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.parallel import Workers
from shiftaudit.stats.importance import importance_weights, unsupported_rows

MOST_TRAINING_ROWS = 30_000


@dataclass(frozen=True, slots=True, eq=False)
class Overlap:
    #: Of both sides, each from a fit that has not seen the row.
    log_ratios: Floats
    weights: Floats
    #: Of the current rows.
    unsupported: Bools


def find_overlap(pair: Pair, answers: Answers, workers: Workers) -> Overlap:
    """`pair` holds just the rows that `answers` has."""
    inputs, is_current = _inputs(pair, answers), pair.is_current
    sample = sample_rows(pair, affordable_rows(inputs.reference, MOST_TRAINING_ROWS))
    folds = deal(pair, np.arange(len(is_current)), [1.0] * fold_count(len(sample)))
    classifier = DomainClassifier.fit(
        take_rows(inputs, sample), is_current[sample], folds[sample], workers
    )
    folds[sample] = -1
    sides = zip(inputs, np.split(folds, [inputs.reference.rows]), strict=True)
    log_ratios = np.concatenate([classifier.log_ratios(*side, workers) for side in sides])
    log_ratios[sample] = classifier.held_out
    reference, current = log_ratios[~is_current], log_ratios[is_current]
    return Overlap(log_ratios, importance_weights(reference), unsupported_rows(reference, current))


def _inputs(pair: Pair, answers: Answers) -> Sides[Features]:
    """The model's stored answers are inputs too: it may have used columns that are not here."""
    described = [sides for sides in (pair.features, pair.embedding) if sides]
    if answers.on_both_sides and answers.outputs is None:
        stored = (as_features(p.pred, p.score, p.task.classes) for p in answers.predictions)
        described.append(in_one_precision(list(stored)))
    elif some := pair.shared(pair.stored_outputs):
        described.append(some)
    if not described:
        raise InputError(
            f"{pair.tables.current.name} has neither features nor predictions to go by. "
            "Name them with --features, --pred or --score."
        )
    sides = []
    for parts in zip(*described, strict=True):
        columns = enumerate(column for part in parts for column in part)
        sides.append(Features(tuple(replace(column, name=str(at)) for at, column in columns)))
    return Sides(*sides)
