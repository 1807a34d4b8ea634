"""The table with each row's fold, tag and held-out prediction."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from shiftaudit.audits.logo.folding import Folding
from shiftaudit.models.scoring import score_columns
from shiftaudit.results.logo import Generalisation
from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.arrays import decoded, from_numpy
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.table import Table
from shiftaudit.tables.usual_names import is_model_output
from shiftaudit.tables.writing import with_columns

Columns = Mapping[str, pa.Array | pa.ChunkedArray]


def fold_columns(folding: Folding, result: Generalisation) -> Columns:
    tags = [fold.tag for fold in sorted(result.groups, key=lambda fold: fold.index)]
    codes = folding.grouping.codes
    return {"fold": from_numpy(codes.astype(np.int32)), "tag": decoded(codes, tags)}


def prediction_columns(
    table: Table, label: str, labelled: Ints, truth: Ints, rows: Ints, predicted: Predictions
) -> Columns:
    """`truth` is that of the table's `labelled` rows, and `rows` are the `predicted` ones."""
    place = np.full(table.rows, -1)
    place[rows] = np.arange(len(rows))
    spread = from_numpy(np.maximum(place, 0), place < 0)
    task, pred = predicted.task, predicted.need("pred")
    if task.kind == "regression":
        return {"y_pred": from_numpy(pred).take(spread)}
    # A prediction is copied from a row that has it as its label, so the two are spelt alike.
    example = np.zeros(len(task.classes), dtype=np.int64)
    example[truth] = labelled
    columns = {"y_pred": table.arrow(label).take(from_numpy(example[pred]))}
    columns |= score_columns(predicted)
    return {name: column.take(spread) for name, column in columns.items()}


def with_folds(
    table: Table, foldings: Sequence[Folding], results: Sequence[Generalisation]
) -> pa.Table:
    pairs = zip(foldings, results, strict=True)
    return with_results(table, [(each.name, fold_columns(each, result)) for each, result in pairs])


def with_results(table: Table, added: Sequence[tuple[str, Columns]]) -> pa.Table:
    """Several targets' columns end in the target's name. The table's predictions make way."""
    ours = {
        name if len(added) == 1 else f"{name}_{target}": column
        for target, columns in added
        for name, column in columns.items()
    }
    predicts = any("y_pred" in columns for _, columns in added)
    rivals = list(filter(is_model_output, table.names))
    return with_columns(table, ours, rivals if predicts else ())
