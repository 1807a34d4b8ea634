"""What a user takes away: the chosen model, and the test predictions."""

from collections.abc import Mapping
from contextlib import suppress

import pyarrow as pa

from shiftaudit.audits.train.dataset import Dataset
from shiftaudit.audits.train.describing import answers_of, settings_of
from shiftaudit.models.robust.boosted import BoostedTrees
from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Run
from shiftaudit.models.robust.wrapping import Wrapped
from shiftaudit.models.scoring import score_columns
from shiftaudit.models.trained import TrainedModel
from shiftaudit.runtime.arrays import Array
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.arrays import decoded, from_numpy
from shiftaudit.tables.usual_names import (
    LABEL_NAMES,
    is_model_output,
)


def trained_model(method: str, run: Run, data: Dataset) -> TrainedModel:
    task, predictor = data.plan.task, run.model
    if not isinstance(predictor, Network):
        assert isinstance(predictor, Wrapped)
        if len(getattr(predictor.estimator, "classes_", ())) < len(task.classes):
            raise InputError("A gbm can be saved only if every class has training rows.")
        predictor = BoostedTrees.of(predictor.estimator, len(task.classes))
    return TrainedModel(
        method=method,
        settings=settings_of(run),
        label=data.label,
        classes=_labels(task.classes),
        merged_positive=() if set(task.classes) <= set(task.codes) else task.positive,
        threshold=task.threshold,
        features=data.features,
        preprocessor=data.preprocessor,
        predictor=predictor,
    )


def _labels(names: tuple[str, ...]) -> tuple[str | float | bool, ...]:
    """Booleans or numbers where that is what they spell, as pandas would read them."""
    if set(names) == {"false", "true"}:
        return tuple(name == "true" for name in names)
    for kind in (int, float):
        with suppress(ValueError):
            if all(str(kind(name)).removesuffix(".0") == name != "nan" for name in names):
                return tuple(map(kind, names))
    return names


def prediction_rows(chosen: str, runs: Mapping[str, Run], data: Dataset) -> pa.Table:
    """The chosen model's answers under the names that `groups` finds, then each method's."""
    test, task = data.test, data.plan.task

    def labels(values: Array) -> pa.Array:
        return decoded(values, task.classes) if task.classes else from_numpy(values)

    answers = {method: answers_of(run, test) for method, run in runs.items()}
    truth = labels(test.labelled.truth)
    columns = _context(data) | {data.label: truth}
    if data.label.casefold() not in LABEL_NAMES:
        columns["y_true"] = truth
    columns["y_pred"] = labels(answers[chosen].need("pred"))
    columns |= score_columns(answers[chosen])
    columns |= {f"pred_{method}": labels(rows.need("pred")) for method, rows in answers.items()}
    return pa.Table.from_arrays(list(columns.values()), list(columns))


def _context(data: Dataset) -> dict[str, pa.Array | pa.ChunkedArray]:
    """The test rows' groups, IDs and the like, less any other model's output."""
    table = data.table.take(data.test.places)
    grouped = {column for grouping in data.test.groupings for column in grouping.columns}
    assert table.places is not None
    rows_of_other_tables = sum(each.rows for each in data.inputs[:-1])
    return {"row": from_numpy(table.places - rows_of_other_tables)} | {
        name: table.arrow(name)
        for name in table.names
        if name in grouped
        or not (name in data.features or name.casefold() in LABEL_NAMES or is_model_output(name))
    }
