"""Columns that are no feature unless named: IDs, times, and whatever is made from the label."""

import re

import numpy as np

from shiftaudit.runtime.arrays import Floats
from shiftaudit.tables.table import Table
from shiftaudit.tables.usual_names import LABEL_NAMES, PRED_NAMES, SCORE_NAMES, is_class_score

#: With fewer rows, distinct or rising values are too likely to be chance.
FEWEST_ROWS_TO_JUDGE = 20


_ID = r"(.*_)?(id|uuid|guid|idx)|id_.*|index|key|serial(_n.*)?|row(_n(o|um|umber))?"


_ROW_INDEX = r"|unnamed_\d+|index_level_\d+"


_REASON_BY_NAME = {
    "|".join(name for name in LABEL_NAMES if name != "y"): "named like a label",
    rf"(.*_)?({'|'.join(PRED_NAMES)})(_.*)?": "named like a prediction",
    rf"(input_)?({'|'.join(SCORE_NAMES)})|(.*_)?(y_score|y_prob|proba|logits?)(_.*)?": (
        "named like a score"
    ),
    r"(is_)?correct|residuals?": "named like a prediction's result",
    r"sample_weights?": "named like a row weight",
    r"split|fold": "named like a split",
    _ID + _ROW_INDEX: "named like an ID",
    r"(.*_)?(timestamp|datetime|date)|ts": "a time",
}


def named_like_id(column: str) -> bool:
    return re.fullmatch(_ID, _words(column)) is not None


def _words(column: str) -> str:
    """`patientID` and `Patient ID` as `patient_id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column)
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def reason_against(table: Table, column: str) -> str | None:
    words = _words(column)
    for pattern, reason in _REASON_BY_NAME.items():
        if re.fullmatch(pattern, words) and (words or not column.strip()):
            return reason
    if is_class_score(column):
        return "named like a score"
    # Beside an x, a y is a coordinate.
    if words == "y" and not {"x", "X"} & set(table.names):
        return "named like a label"
    kind = table.kind(column)
    if kind == "time" or (words == "time" and kind == "text"):
        return "a time"
    if table.rows < FEWEST_ROWS_TO_JUDGE:
        return None
    if kind == "number":
        return _reason_against_numbers(table.numbers(column), named_time=words == "time")
    if kind in ("text", "category"):
        distinct = len(table.encode(column)[1])
        if distinct > max(FEWEST_ROWS_TO_JUDGE - 1, table.rows / 2):
            return "mostly distinct, like an ID"
    return None


def _reason_against_numbers(values: Floats, named_time: bool) -> str | None:
    if named_time and (values[1:] >= values[:-1]).all():
        return "a time"
    head = values[:1000]
    if (head != np.floor(head)).any() or len(np.unique(head)) < len(head):
        return None
    if (values[1:] > values[:-1]).all():
        return "a row number"
    # Measurements drawn from so narrow a range would repeat, all but once in a thousand tables.
    crowded = 14 * (float(values.max()) - float(values.min())) < len(values) ** 2
    if crowded and len(np.unique(values)) == len(values):
        return "all distinct, like an ID"
    return None
