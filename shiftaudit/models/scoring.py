"""Between a table's labels, a model, and the evaluator."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from shiftaudit.metrics.catalogue import Metric, choose_metrics
from shiftaudit.models.base import ModelError, Output, Target
from shiftaudit.models.choosing import LABEL
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.results.scores import Scale
from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.arrays import from_numpy
from shiftaudit.tables.extraction import at_or_above
from shiftaudit.tables.predictions import NO_PREDICTION, Predictions
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.source import Source
from shiftaudit.tables.task import Task

#: Takes the primary metric and what was inferred, and refuses gates that cannot suit them.
Vetting: TypeAlias = Callable[[str, Scale, Mapping[str, Any]], None]

_NO_PROBABILITIES = "probabilities, and the model gives none. Choose another --metric."


def roles_of(source: Source, options: ScoreOptions, roles: Roles) -> dict[str, str]:
    """Why each column that has a role is no feature, for `choose_features`."""
    # Where a model makes the predictions, these have no role, and must still be kept from it.
    pred = [source.resolve(options.pred, "--pred")] if options.pred else []
    scores = [name for text in options.score for name in source.resolve_list(text, "--score")]
    columns: dict[str, Sequence[str | None]] = {
        "the prediction": [roles.pred, roles.lower, roles.upper, roles.value, *pred],
        "the score": [*roles.score, *scores],
        "the weight": [roles.weight],
        "the cluster": roles.cluster,
        "the run": [roles.run],
        LABEL: [roles.label],
    }
    return {name: reason for reason, names in columns.items() for name in names if name}


def target_of(rows: Predictions, groups: Ints | None = None) -> Target:
    task = rows.task
    return Target(rows.truth, task.classes, rows.weight, groups, rows.cluster, task.codes)


def needs_proba(task: Task, metrics: Sequence[Metric]) -> bool:
    return task.threshold is not None or any("score" in metric.needs for metric in metrics)


def with_output(rows: Predictions, output: Output) -> Predictions:
    """The rows with a model's answers. A class that the labels lack is a wrong answer."""
    task, pred, score = rows.task, output.pred, output.proba
    if task.kind == "regression":
        return replace(rows, pred=pred)
    binary, count = task.kind == "binary", len(task.classes)
    if pred.max(initial=0) >= count:
        pred = np.where(pred < count, pred, 1 - rows.truth if binary else NO_PREDICTION)
    if score is None:
        if task.threshold is not None:
            raise ModelError("--threshold needs probabilities, and the model gives none.")
        return replace(rows, task=task.without_scores(_NO_PROBABILITIES), pred=pred, score=None)
    score = np.minimum(score[:, count - 1], 1) if binary else score[:, :count]
    if task.threshold is not None:
        pred = at_or_above(score, task.threshold).astype(np.int32)
    return replace(rows, pred=pred, score=score)


def score_columns(rows: Predictions) -> dict[str, pa.Array]:
    """Any probabilities, under the names that `groups` finds."""
    task, score = rows.task, rows.score
    if score is None:
        return {}
    if task.kind == "binary" and task.positive:
        return {"y_score": from_numpy(score)}
    by_class = zip(task.classes, score.T if score.ndim == 2 else (1 - score, score), strict=True)
    return {f"proba_{name}": from_numpy(own) for name, own in by_class}


def metrics_for(rows: Predictions, options: ScoreOptions) -> Sequence[Metric]:
    """The metrics for rows from `with_output`, which shows whether there are probabilities."""
    return choose_metrics(options.metric, rows.task)
