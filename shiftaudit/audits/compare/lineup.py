"""Models' tables side by side, sharing the labels and groups of the first."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from shiftaudit.audits.compare.entrants import Entrant
from shiftaudit.audits.compare.matching import cell_text, disagreeing
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True)
class Joined(Entrant):
    table: Table


@dataclass(slots=True)
class Lineup:
    """Every model's table has the same cases in the same order as `cases`."""

    cases: Table
    #: The label, weight, cluster and run, which all the models share.
    shared: Roles
    #: What is taken from `cases` for every model.
    common: Sequence[str]
    models: list[Joined] = field(default_factory=list)
    #: The files that were opened for it. Their notes are complete only once it has been scored.
    sources: list[Source] = field(default_factory=list)
    inputs: list[Input] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, roles: Roles, table: Table, names: dict[str, str]) -> None:
        """`names` are its own names for those of the common columns that it has."""
        # Another model's own column would be hidden by the common one of that name.
        hiding = [self.shared.label] if table is self.cases else self.common
        if hidden := [c for c in _with_outputs(Roles(), roles).columns if c in hiding]:
            raise InputError(
                f"{hidden[0]!r} holds the output of {name}, so it cannot also be the label, group, "
                "weight or cluster that all the models share. Use another column, or rename one."
            )
        for ours, theirs in names.items():
            rows = disagreeing(self.cases, ours, table, theirs)
            if not len(rows):
                continue
            one, other = (
                f"{cell_text(each, column, int(rows[0]))!r} at {each.locate(int(rows[0]))}"
                for each, column in ((self.cases, ours), (table, theirs))
            )
            found = f"{ours!r} differs for {name} in {counted(len(rows), 'row')}: {one}, {other}."
            if ours == self.shared.label:
                raise InputError(
                    f"The label {found} Check that the rows are paired rightly, and come from "
                    "one version of the data."
                )
            self.notes.append(f"{found} The first is used for every model.")
        columns = {**table.columns, **{name: self.cases.columns[name] for name in self.common}}
        beside = _Beside(
            table.origin, columns, table.spans, table.places, self.cases.filtered, lineup=self
        )
        self.models.append(Joined(name, _with_outputs(self.shared, roles), beside))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Beside(Table):
    """A model's columns and the common ones, whose numbers are read as their own file has them."""

    lineup: Lineup
    #: Which of the cases these rows are; `None` for all.
    cases: Ints | None = None

    def numbers(self, column: str) -> Floats:
        if column not in self.lineup.common:
            return super().numbers(column)
        cases = self.lineup.cases
        return (cases if self.cases is None else cases.take(self.cases)).numbers(column)

    def take(self, rows: Ints) -> Table:
        taken = super().take(rows)
        assert isinstance(taken, _Beside)
        return replace(taken, cases=rows if self.cases is None else self.cases[rows])


def _with_outputs(shared: Roles, own: Roles) -> Roles:
    outputs = ("pred", "score", "lower", "upper", "value", "score_is_spare")
    return replace(shared, stacked=False, **{name: getattr(own, name) for name in outputs})


def common_columns(roles: Roles, grouped: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*_with_outputs(roles, Roles()).columns, *grouped]))
