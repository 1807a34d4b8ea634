"""What every audit's page has round its own view: the verdict, and what was read and inferred."""

from collections.abc import Callable, Mapping
from typing import Any

from shiftaudit.results.record import Input, Record
from shiftaudit.runtime.phrases import counted, first_few
from shiftaudit.views.blocks import Facts, Page, TidyRow, View

#: The settings that name columns, and what each is called on the page.
_ROLES = {
    "label": "label",
    "pred": "prediction",
    "score": "score",
    "lower": "lower",
    "upper": "upper",
    "value": "value",
    "weight": "weight",
    "cluster": "cluster",
    "repeat_column": "run",
}
_MOST_NAMES = 12


def page(record: Record[Any], view: View, tidy: Callable[[], list[TidyRow]]) -> Page:
    settings = record.settings
    columns = [f"{role} {_names(settings[key])}" for key, role in _ROLES.items() if key in settings]
    facts = [
        *((table.role.capitalize(), _read(table)) for table in record.inputs),
        ("Columns", ", ".join(columns)),
        ("Task", _task(settings)),
        ("Model", _names(settings.get("model", ""))),
        ("Features", _names(settings.get("features", ""))),
    ]
    return Page(
        title=title(record.command, settings.get("name")),
        verdict="none" if not record.gates else "pass" if record.passed else "fail",
        headline=view.headline,
        tone=view.tone,
        gates=record.gates,
        facts=Facts([(name, text) for name, text in facts if text]),
        blocks=view.blocks,
        notes=record.notes,
        tidy=tidy,
    )


def title(command: str, name: str | None) -> str:
    """`name` is what `check` or `report` calls the audit."""
    if name is None:
        return f"shiftaudit {command}"
    return name if name.partition(" ")[0] == command else f"{command}: {name}"


def _read(table: Input) -> str:
    reasons = ", ".join(f"{count:,} ({why})" for why, count in table.left_out.items())
    return f"{table.name}, {counted(table.rows, 'row')}" + (reasons and f"; left out {reasons}")


def _task(settings: Mapping[str, Any]) -> str:
    parts = [str(settings.get("task", ""))]
    if "class_count" in settings:
        parts.append(f"{settings['class_count']} classes")
    if "positive" in settings:
        parts.append(f"positive class {_names(settings['positive'])}")
    if "threshold" in settings:
        parts.append(
            f"predicted where the score is {str(settings['threshold']).removesuffix('.0')} or more"
        )
    if "direction" in settings:
        parts.append(f"{settings['direction']} is better")
    return ", ".join(filter(None, parts))


def _names(names: object) -> str:
    return first_few(names, _MOST_NAMES) if isinstance(names, list) else str(names)
