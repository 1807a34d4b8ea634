"""How a table is scored when a model makes the predictions."""

from collections.abc import Sequence
from dataclasses import replace

from shiftaudit.metrics.catalogue import choose_metrics, family_of
from shiftaudit.metrics.plan import Plan
from shiftaudit.models.base import Model
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.survey import Survey
from shiftaudit.tables.table import Table


def plan_for(
    model: Model | None, tables: Sequence[Table], roles: Roles, options: ScoreOptions
) -> Plan:
    """`Plan.of`, but a model that says it is a regressor or a classifier settles the task."""
    if model is None or model.family is None or roles.label is None:
        return Plan.of(tables, roles, options)
    kind = "regressor" if model.family == "numbers" else "classifier"
    against = f"does not suit the model {model.name}, which is a {kind}. Change one of them."
    if family_of(options.metric) not in (None, model.family):
        raise InputError(f"--metric {options.metric[0]} {against}")
    if options.task and (options.task == "regression") != (model.family == "numbers"):
        raise InputError(f"--task {options.task} {against}")
    if model.family == "numbers":
        options.refuse(["positive", "threshold"], against)
        return Plan.of(tables, roles, options.replace(task="regression"))
    labelled = [table for table in tables if roles.label in table.names]
    if any(Survey.of(table, roles, options).label.texts is None for table in labelled):
        raise InputError(f"The label {roles.label!r} holds amounts, so it {against}")
    # Asking for a metric of classes leaves open whether there are two or more.
    plan = Plan.of(tables, roles, options.replace(metric=[*options.metric, "accuracy"]))
    return replace(plan, metrics=choose_metrics(options.metric, plan.task))
