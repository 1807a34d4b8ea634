"""From a table's columns to `Predictions`, accounting for every row that is left out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.predictions import NO_PREDICTION, Predictions
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.singles import as_single
from shiftaudit.tables.survey import read_scores
from shiftaudit.tables.table import Table
from shiftaudit.tables.task import Need, Task

#: Beyond any real score.
_LARGEST = 1e100
#: The interval of a squared error takes fourth powers, which must not overflow.
_LARGEST_AMOUNT = 1e70


@dataclass(frozen=True, slots=True)
class Reading:
    predictions: Predictions
    #: Which of the table's rows the predictions are: index any per-row array with it.
    rows: Ints | slice
    #: How many rows were left out, by reason.
    left_out: Mapping[str, int]
    #: How many missing predictions were counted as wrong.
    counted_wrong: int = 0

    @property
    def places(self) -> Ints:
        """`rows` as numbers."""
        return np.arange(len(self.predictions)) if isinstance(self.rows, slice) else self.rows


def extract(
    table: Table, roles: Roles, task: Task, needs: Collection[Need], missing_pred: str
) -> Reading:
    """Read what is in `needs`. A table without the label column gets zeros for its truth."""
    truth, unlabelled = _truth(table, roles, task)
    outputs: dict[str, Array] = {}
    absent: dict[str, Array] = {}

    def numbers(column: str) -> Floats:
        values = _amounts(table, column)
        absent[column] = ~np.isfinite(values)
        return values

    def coded(column: str, codes: Mapping[str, int]) -> Ints:
        values = _coded(table, column, codes)
        absent[column] = values == NO_PREDICTION
        return values

    if task.pred and "pred" in needs:
        is_number = task.kind == "regression"
        outputs["pred"] = numbers(task.pred) if is_number else coded(task.pred, task.codes)
    if task.scores and ("score" in needs or ("pred" in needs and not task.pred)):
        scores = read_scores(table, task.scores)
        finite = np.isfinite(scores if scores.ndim == 2 else scores[:, None])
        for index, column in enumerate(task.scores):
            absent[column] = ~np.asarray(
                finite[:, index] if len(task.scores) > 1 else finite.all(1)
            )
        outputs["score"] = _by_class(scores, task)
        if not task.pred and "pred" not in task.lacks:
            outputs["pred"] = _decide(scores, outputs["score"], task)
    if roles.lower and roles.upper and "interval" in needs:
        outputs["lower"], outputs["upper"] = numbers(roles.lower), numbers(roles.upper)
        table.refuse(outputs["lower"] > outputs["upper"], f"{roles.lower!r} is above --upper.")
    if roles.value and {"value", "pass_fail"} & set(needs):
        outputs["value"] = coded(roles.value, task.marks) if task.marks else numbers(roles.value)

    weight = None if roles.weight is None else _weights(table, roles.weight, unlabelled)
    predictions = Predictions(task=task, truth=truth, weight=weight, **outputs)  # type: ignore[arg-type]
    absent = {column: gaps & ~unlabelled for column, gaps in absent.items() if gaps.any()}
    missing = np.logical_or.reduce([np.zeros(table.rows, bool), *absent.values()])
    counts = {"no label": int(np.count_nonzero(unlabelled))}
    dropped, wrong = unlabelled, 0
    if missing.any() and missing_pred == "drop":
        dropped, counts["no prediction"] = unlabelled | missing, int(missing.sum())
    elif missing.any():
        can_be_wrong = task.kind != "regression" and ("value" not in outputs or bool(task.marks))
        if missing_pred == "error" or not can_be_wrong:
            spare = task.scores if roles.score_is_spare else ()
            _refuse_missing(table, absent, can_be_wrong, spare)
        predictions, wrong = _counted_wrong(predictions, missing), int(missing.sum())
    left_out = {reason: count for reason, count in counts.items() if count}
    if not left_out:
        return Reading(predictions, slice(None), left_out, wrong)
    kept = np.flatnonzero(~dropped)
    return Reading(predictions.take(kept), kept, left_out, wrong)


def _truth(table: Table, roles: Roles, task: Task) -> tuple[Array, Bools]:
    if roles.label is None or roles.label not in table.names:
        kind = float if task.kind == "regression" else np.int32
        return np.zeros(table.rows, kind), np.zeros(table.rows, bool)
    if task.kind != "regression":
        codes = _coded(table, roles.label, task.codes)
        return codes, codes == NO_PREDICTION
    truth = _amounts(table, roles.label)
    table.refuse(np.isinf(truth), f"the label {roles.label!r} is infinite. Mend or empty it.")
    return truth, np.isnan(truth)


def _amounts(table: Table, column: str) -> Floats:
    values = table.numbers(column)
    if not (values.min(initial=0) >= -_LARGEST_AMOUNT and values.max(initial=0) <= _LARGEST_AMOUNT):
        table.refuse(
            np.isfinite(values) & (np.abs(values) > _LARGEST_AMOUNT),
            f"{column!r} is beyond {_LARGEST_AMOUNT:g} in size, too large to score. "
            "Rescale it, or name it with --na if it marks a missing value.",
        )
    return values


def _coded(table: Table, column: str, codes: Mapping[str, int]) -> Ints:
    positions, distinct = table.encode(column)
    try:
        lookup = [NO_PREDICTION if text is None else codes[text] for text in distinct.to_pylist()]
    except KeyError as error:
        raise InputError(f"{table.name}: {column!r} holds an unknown class, {error}.") from None
    if lookup == list(range(len(lookup))):
        return positions
    return np.array(lookup, np.int32).take(positions)


def _by_class(scores: Floats, task: Task) -> Floats:
    if scores.ndim == 1:
        return scores
    codes = np.array(task.score_codes)
    if task.kind == "multiclass":
        return scores if (np.diff(codes) == 1).all() else scores[:, np.argsort(codes)]
    with np.errstate(invalid="ignore"):
        if "probability" not in task.lacks:
            return np.asarray(scores[:, codes == 1].sum(axis=1).clip(max=1))
        # One logit alone does not rank rows; its margin over the others does.
        sides = [np.logaddexp.reduce(scores[:, codes == side], axis=1) for side in (0, 1)]
        return np.asarray(sides[1] - sides[0])


def _decide(scores: Floats, by_class: Floats, task: Task) -> Ints:
    if task.threshold is None:
        return np.asarray(np.take(task.score_codes, scores.argmax(axis=1)), np.int32)
    return at_or_above(by_class, task.threshold).astype(np.int32)


def at_or_above(scores: Floats, threshold: float) -> Bools:
    """Also true of the threshold itself once it has been rounded to float32 and back."""
    return np.asarray((scores >= threshold) | (scores == as_single(threshold)))


def _weights(table: Table, column: str, unlabelled: Bools) -> Floats:
    weight = table.numbers(column)
    table.refuse(weight < 0, f"the weight {column!r} is negative. Weights must be 0 or more.")
    table.refuse(
        ~np.isfinite(weight) & ~unlabelled,
        f"the weight {column!r} is missing or infinite. Fill it in, or leave out --weight.",
    )
    return weight


def _refuse_missing(
    table: Table, absent: Mapping[str, Bools], can_be_wrong: bool, spare: Collection[str]
) -> None:
    remedy = " or count them wrong with --missing-pred wrong" if can_be_wrong else ""
    for column, gaps in absent.items():
        table.refuse(
            gaps,
            f"{column!r} is missing or not finite. Dropping such rows would flatter the model, "
            f"so say what you want: leave them out with --missing-pred drop{remedy}."
            + (" To do without the score, add --metric accuracy." if column in spare else ""),
        )


def _counted_wrong(rows: Predictions, missing: Bools) -> Predictions:
    """Give each such row the worst output that it could have had."""
    pred, score, value, truth = rows.pred, rows.score, rows.value, rows.truth
    if pred is not None:
        pred = np.where(missing, 1 - truth if rows.task.kind == "binary" else NO_PREDICTION, pred)
    if score is not None:
        least, most = (-_LARGEST, _LARGEST) if "probability" in rows.task.lacks else (0.0, 1.0)
        if score.ndim == 1:
            score = np.where(missing, np.where(truth == 1, least, most), score)
        else:
            score = np.where(missing[:, None], most / max(score.shape[1] - 1, 1), score)
            score[missing, truth[missing]] = least
    if value is not None:
        value = np.where(missing, int(rows.task.direction == "lower"), value)
    return replace(rows, pred=pred, score=score, value=value)
