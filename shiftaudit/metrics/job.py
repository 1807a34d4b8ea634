"""What is to be tallied of a table: its models, and its groupings."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.plan import Plan
from shiftaudit.metrics.rivals import agreed
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.tables.bins import Edges
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.survey import Survey
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True)
class Job:
    roles: Roles
    groupings: Sequence[tuple[str, ...]]
    edges: Edges
    #: Without their tables, as a job may travel to another machine.
    options: ScoreOptions
    #: Other models, each of which is also tallied jointly with the first.
    rivals: Sequence[Roles] = ()
    #: What messages call the models, if there are several.
    names: Sequence[str] = ()

    @property
    def models(self) -> list[Roles]:
        return [self.roles, *self.rivals]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain(*(m.columns for m in self.models), *self.groupings)))

    def with_run(self, columns: Sequence[str]) -> list[str]:
        return [*columns, self.roles.run] if self.roles.run else list(columns)

    def surveys(self, tables: Sequence[Table]) -> list[Survey]:
        return [Survey.of(*each, self.options) for each in zip(tables, self.models, strict=True)]

    def plans(self, surveys: Sequence[Survey]) -> list[Plan]:
        seen = zip_longest(surveys, self.models, self.names)
        return agreed(
            [Plan.from_survey(survey, roles, self.options, name) for survey, roles, name in seen]
        )

    def paired(self, plan: Plan) -> Sequence[Metric]:
        """Companions that nobody asked for are not worth a joint tally."""
        return plan.metrics if self.options.metric else plan.metrics[:1]
