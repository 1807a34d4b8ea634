"""What labels on both sides add: the kind of shift, and what it did to performance."""

from dataclasses import replace

import numpy as np

from shiftaudit.audits.pairs.answers import Answers
from shiftaudit.audits.pairs.pair import FEWEST_ROWS, Pair
from shiftaudit.audits.pairs.sides import Sides, split_rows, take_rows
from shiftaudit.audits.pairs.telling import deal, fold_count
from shiftaudit.audits.shift.classifier import Told
from shiftaudit.audits.shift.diagnosis import Labelled
from shiftaudit.models.base import Target
from shiftaudit.models.features import MISSING, Feature, Features
from shiftaudit.runtime.arrays import Ints


def label_columns(pair: Pair, answers: Answers) -> Sides[Features]:
    """The labels as the task reads them, with the rows that were left out as missing."""
    sides = []
    for table, reading in zip(pair.tables, answers.readings, strict=True):
        classes = reading.predictions.task.classes
        values = np.full(table.rows, MISSING if classes else np.nan)
        values[reading.rows] = reading.predictions.truth
        column = Feature(pair.roles.label or "", "number", values)
        sides.append(
            Features((replace(column, kind="category", levels=classes) if classes else column,))
        )
    return Sides(*sides)


def labelled_sample(
    pair: Pair, inputs: Sides[Features], answers: Answers, told: Told
) -> tuple[Labelled, Ints] | None:
    """With its reference rows' places among the predictions. None if the labels are too few."""
    labels = take_rows(label_columns(pair, answers), told.rows).columns[0]
    known = ~labels.missing
    rows = told.rows[known]
    is_current, independent = pair.is_current[rows], pair.independent_among(rows)
    if np.bincount(is_current[independent], minlength=2).min() < FEWEST_ROWS:
        return None
    sample = Labelled(
        features=take_rows(inputs, rows),
        target=Target(labels.values[known], labels.levels),
        is_current=is_current,
        log_ratios=told.log_ratios[known],
        independent=independent,
        folds=deal(pair, rows, [1.0] * fold_count(len(rows))),
    )
    size, scored = pair.tables.reference.rows, answers.readings.reference.places
    return sample, np.searchsorted(scored, split_rows(rows, size).reference)
