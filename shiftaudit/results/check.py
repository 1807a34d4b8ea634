"""Several audits' reports as one: the result of `check` and of `report`."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from shiftaudit.results.record import SCHEMA_VERSION, Gate, Record
from shiftaudit.version import __version__


class AuditError(msgspec.Struct, frozen=True, kw_only=True):
    """An audit that could not run."""

    name: str
    command: str
    message: str
    #: True if the fault is ours and not the input's.
    bug: bool = False


class ScoreChange(msgspec.Struct, frozen=True, kw_only=True):
    """One score of a baseline that an update changed."""

    scored: str
    metric: str
    status: Literal["gone", "new", "changed"]
    before: float | None
    now: float | None


class BaselineUpdate(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    path: str
    status: Literal["created", "updated", "unchanged"]
    changes: list[ScoreChange]


class Combined(msgspec.Struct, frozen=True, kw_only=True):
    """Whole reports, each with its audit's name as `settings.name`."""

    reports: list[Record[Any]]
    errors: list[AuditError] = []
    baselines: list[BaselineUpdate] = []


def audit_name(record: Record[Any]) -> str:
    return str(record.settings.get("name", record.command))


def named(record: Record[Any], name: str) -> Record[Any]:
    return msgspec.structs.replace(record, settings=record.settings | {"name": name})


def combined_record(
    command: str, result: Combined, settings: dict[str, Any], notes: Sequence[str] = ()
) -> Record[Combined]:
    """An audit that could not run counts as a failed gate, so `passed` never overlooks it."""
    gates = [
        Gate(name=error.name, passed=False, reason=f"Could not run. {error.message}")
        for error in result.errors
    ]
    for report in result.reports:
        name = audit_name(report)
        gates += [msgspec.structs.replace(g, name=f"{name} / {g.name}") for g in report.gates]
    tables = {(t.name, t.role): t for report in result.reports for t in report.inputs}
    return Record(
        schema=SCHEMA_VERSION,
        command=command,
        version=__version__,
        inputs=[msgspec.structs.replace(table, left_out={}) for table in tables.values()],
        settings=settings,
        result=result,
        gates=gates,
        passed=all(gate.passed for gate in gates),
        notes=list(notes),
    )
