"""Several models, scored by the same metrics on the same rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shiftaudit.metrics.plan import Plan
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.extraction import Reading
from shiftaudit.tables.table import Table


def agreed(plans: Sequence[Plan]) -> list[Plan]:
    """The plans with only the metrics that all of them have, so that a name means one thing."""
    first = plans[0]
    for plan in plans[1:]:
        if plan.task.kind != first.task.kind:
            raise InputError(
                f"{_outputs(first)} makes the task {first.task.kind}, but {_outputs(plan)} makes "
                f"it {plan.task.kind}. Say which it is with --task."
            )
        ours, theirs = first.metrics[0], plan.metrics[0]
        if ours != theirs:
            raise InputError(
                f"{_outputs(first)} is scored by {ours.name}, but {_outputs(plan)} by "
                f"{theirs.name}{' on another scale' if ours.name == theirs.name else ''}. "
                "Give the models the same kind of output, or choose one --metric."
            )
    shared = tuple(m for m in first.metrics if all(m in plan.metrics for plan in plans))
    return [replace(plan, metrics=shared) for plan in plans]


def _outputs(plan: Plan) -> str:
    roles = plan.roles
    return listing(filter(None, [roles.value or roles.pred, *roles.score, roles.lower]), limit=2)


def read_together(plans: Sequence[Plan], tables: Sequence[Table]) -> list[Reading]:
    """Each model's reading of its table. A row that one model lacks is left out for all."""
    if len(plans) == 1:
        return [plans[0].read_chunk(tables[0])]
    readings = [plan.read_chunk(table, ["pred"]) for plan, table in zip(plans, tables, strict=True)]
    wrong = sum(reading.counted_wrong for reading in readings)
    if not any("no prediction" in reading.left_out for reading in readings):
        return [replace(reading, counted_wrong=wrong) for reading in readings]
    held = np.zeros((len(readings), tables[0].rows), bool)
    for own, reading in zip(held, readings, strict=True):
        own[reading.rows] = True
    shared = np.asarray(held.all(axis=0))
    rows, unlabelled = np.flatnonzero(shared), readings[0].left_out.get("no label", 0)
    left_out = {"no label": unlabelled, "no prediction": len(shared) - len(rows) - unlabelled}
    return [Reading(each.predictions.take(shared[each.rows]), rows, left_out) for each in readings]
