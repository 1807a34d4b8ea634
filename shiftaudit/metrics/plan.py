"""How a table is to be scored: its columns' roles, its task, and the metrics that suit them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Any, Self

from shiftaudit.metrics.catalogue import Metric, choose_metrics, family_of, may_use_scores
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.results.record import Input
from shiftaudit.tables.extraction import Reading, extract
from shiftaudit.tables.groupings import read_grouping
from shiftaudit.tables.inference import infer_task
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source
from shiftaudit.tables.survey import Survey
from shiftaudit.tables.table import Table
from shiftaudit.tables.task import Need, Task


def scored_roles(source: Source, options: ScoreOptions) -> Roles:
    """The roles in a table of predictions, without a score column that no metric would read."""
    return find_roles(source, options, with_scores=may_use_scores(options.metric))


def input_of(table: Table, left_out: Mapping[str, int] | None = None, role: str = "data") -> Input:
    """A table's entry in the report, with the rows that `--where` and the audit left out."""
    counts = {"--where": table.filtered, **(left_out or {})}
    nonzero = {reason: count for reason, count in counts.items() if count}
    return Input(name=table.name, rows=table.rows + table.filtered, role=role, left_out=nonzero)


@dataclass(frozen=True, slots=True)
class Plan:
    roles: Roles
    task: Task
    metrics: tuple[Metric, ...]
    missing_pred: str

    @classmethod
    def of(cls, tables: Sequence[Table], roles: Roles, options: ScoreOptions) -> Self:
        """One plan for all the tables, so that their class codes agree."""
        survey = reduce(or_, (Survey.of(table, roles, options) for table in tables))
        return cls.from_survey(survey, roles, options)

    @classmethod
    def from_survey(
        cls, survey: Survey, roles: Roles, options: ScoreOptions, model: str | None = None
    ) -> Self:
        """`model` is its name, if it is one of several."""
        task = infer_task(survey, roles, options, family_of(options.metric))
        if model and not roles.score and "score" in task.lacks:
            task = task.without_scores(
                f"scores or probabilities, and the model {model!r} has none. "
                f"Name their column with --score {model}=COLUMN."
            )
        return cls(roles, task, choose_metrics(options.metric, task), options.missing_pred)

    @property
    def needs(self) -> set[Need]:
        return {need for metric in self.metrics for need in metric.needs}

    def read(self, table: Table, also: Sequence[Need] = ()) -> Reading:
        """A whole table's predictions: what the metrics need, and `also` if it is there."""
        reading = self.read_chunk(table, also)
        predictions, roles = reading.predictions, self.roles
        if roles.cluster:
            clusters = read_grouping(table, roles.cluster, limited=False)
            predictions = replace(predictions, cluster=clusters.codes[reading.rows])
        if roles.run:
            runs = read_grouping(table, [roles.run])
            predictions = replace(predictions, run=runs.codes[reading.rows], runs=len(runs))
        return replace(reading, predictions=predictions)

    def read_chunk(self, table: Table, also: Sequence[Need] = ()) -> Reading:
        """Without clusters and runs, which only the whole table can number."""
        return extract(table, self.roles, self.task, {*self.needs, *also}, self.missing_pred)

    @property
    def inferred(self) -> dict[str, Any]:
        """The report's settings, under their option names."""
        roles, task = self.roles, self.task
        uses_scores = "score" in self.needs or task.pred is None
        settings = {
            "label": roles.label,
            "pred": task.pred,
            "score": list(task.scores) if uses_scores else [],
            "lower": roles.lower,
            "upper": roles.upper,
            "value": roles.value,
            "weight": roles.weight,
            "cluster": list(roles.cluster),
            "repeat_column": roles.run,
            "task": None if task.kind == "value" else task.kind,
            "class_count": len(task.classes) if task.kind == "multiclass" else None,
            "positive": list(task.positive),
            "threshold": task.threshold,
            "metric": [metric.name for metric in self.metrics],
        }
        return {name: value for name, value in settings.items() if value not in (None, [])}
