"""With labels on both sides: which kind of shift the data fit."""

from dataclasses import dataclass

import numpy as np

from shiftaudit.audits.pairs.answers import answer_cells, cross_fitted
from shiftaudit.audits.shift.verdict import Standard, cautious
from shiftaudit.models.base import ModelError, Output, Target, one_score
from shiftaudit.models.features import Features
from shiftaudit.models.loading import find_model
from shiftaudit.options.shift import ShiftOptions
from shiftaudit.results.shift import Diagnosis, Kind
from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints
from shiftaudit.stats.importance import MOST_UNSUPPORTED, unsupported_rows
from shiftaudit.stats.stratified import quantile_codes, stratified_test
from shiftaudit.stats.twosample import Difference

#: With more classes, a row's outcome is only whether its label was the expected one.
MOST_OUTCOMES = 10
ROWS_PER_CELL = 30

_REASONS: dict[str, tuple[Kind, str]] = {
    "still": (
        "none",
        "Any move of the inputs or labels is too small to raise an alarm.",
    ),
    "covariate": (
        "covariate",
        "The inputs moved, and rows with like inputs still have like labels.",
    ),
    "label": ("label", "The labels' shares moved, and rows with like labels still look alike."),
    "conditional": (
        "conditional",
        "Rows with like inputs now have other labels, and new label shares do not explain it.",
    ),
    "both fit": ("unclear", "Covariate shift and label shift both fit these rows."),
    "apart": (
        "unclear",
        "Too many current rows are unlike any reference row to compare their labels.",
    ),
}


@dataclass(frozen=True, slots=True, eq=False)
class Labelled:
    """The labelled rows among those that the domain classifier worked on."""

    features: Features
    target: Target
    is_current: Bools
    log_ratios: Floats
    independent: Bools
    folds: Ints

    @property
    def is_supported(self) -> bool:
        sides = self.log_ratios[~self.is_current], self.log_ratios[self.is_current]
        return bool(unsupported_rows(*sides).mean() <= MOST_UNSUPPORTED)


def diagnose(
    rows: Labelled, inputs_moved: bool, label_moved: bool, standard: Standard, options: ShiftOptions
) -> Diagnosis:
    expected = _expected(rows, options)
    slices = int(np.clip(min(np.bincount(rows.is_current)) // (2 * ROWS_PER_CELL), 2, 5))
    (label_given_inputs,) = standard.judge([_label_given_inputs(rows, expected, slices)])
    inputs_given_label = max(
        standard.judge(_inputs_given_label(rows, expected, slices)),
        key=lambda test: (test.shifted, test.statistic),
    )
    fits_label = label_moved and not inputs_given_label.shifted
    if label_given_inputs.shifted:
        case = "label" if fits_label else "conditional"
    elif not (inputs_moved or label_moved):
        case = "still"
    elif not rows.is_supported:
        case = "apart"
    else:
        case = "covariate" if inputs_moved and not fits_label else "both fit"
    kind, reason = _REASONS[case]
    return Diagnosis(
        kind=kind,
        reason=reason,
        label_given_inputs=label_given_inputs,
        inputs_given_label=inputs_given_label,
    )


def _expected(rows: Labelled, options: ShiftOptions) -> Output:
    """What the reference leads one to expect of each row's label.

    The user's predictions will not do: if the model was trained on the reference, they are
    better there than anywhere else, shift or no shift.
    """
    known = np.flatnonzero(~rows.is_current)
    target = rows.target.take(known)
    flexible = len(known) >= 1_000 and len(target.classes) <= 3
    model = find_model("gbm" if flexible else "linear", seed=options.seed)
    try:
        return cross_fitted(model, rows.features, known, target, rows.folds, options.workers)
    except ModelError:
        # The reference is all of one class, or nearly.
        return Output(np.zeros(len(rows.folds), dtype=int))


def _label_given_inputs(rows: Labelled, expected: Output, slices: int) -> Difference:
    """Compares rows that are alike in expected label and in how current they look.

    Being right about either is enough to rule out that moved inputs pass for moved labels.
    """
    truth, classes = rows.target.values, len(rows.target.classes)
    fine = int(np.clip(len(truth) // (ROWS_PER_CELL * slices**2), 1, 6))
    score = None if expected.proba is None else one_score(expected.proba)
    if not classes:
        outcomes = quantile_codes(truth - expected.pred, slices)
        alike = quantile_codes(expected.pred, slices * fine)
    elif classes <= MOST_OUTCOMES:
        outcomes = truth
        alike = answer_cells(expected.pred, score, max(1, slices * 2 // classes) * fine)
    else:
        outcomes = (truth == expected.pred).astype(int)
        alike = answer_cells(np.zeros_like(truth), score, slices * fine)
    cells = alike * slices + quantile_codes(rows.log_ratios, slices)
    prior = np.log(rows.is_current.sum() / (~rows.is_current).sum())
    chance = (1 + np.tanh((rows.log_ratios + prior) / 2)) / 2
    return _test(rows, outcomes, rows.is_current - chance, cells, alike // fine)


def _inputs_given_label(rows: Labelled, expected: Output, slices: int) -> list[Difference]:
    """Compares rows with like labels: in how current they look, and in their expected label."""
    truth, classes = rows.target.values, len(rows.target.classes)
    if classes:
        cells, bands = truth, truth if classes <= MOST_OUTCOMES else np.zeros_like(truth)
        fit = expected.pred == truth if expected.proba is None else _of_own_class(expected, truth)
    else:
        fine = int(np.clip(len(truth) // (ROWS_PER_CELL * slices), 1, 20))
        cells = quantile_codes(truth, slices * fine)
        bands, fit = cells // fine, expected.pred
    return [
        _test(
            rows, quantile_codes(values.astype(float), slices), rows.is_current * 1.0, cells, bands
        )
        for values in (rows.log_ratios, fit)
    ]


def _of_own_class(expected: Output, truth: Ints) -> Array:
    assert expected.proba is not None
    binary = expected.proba.shape[1] == 2
    return expected.proba[:, 1] if binary else expected.proba[np.arange(len(truth)), truth]


def _test(rows: Labelled, outcomes: Ints, side: Floats, cells: Ints, bands: Ints) -> Difference:
    once = rows.independent
    return cautious(
        stratified_test(outcomes, side, cells, bands),
        stratified_test(outcomes[once], side[once], cells[once], bands[once]),
    )
