"""The lines that cross a chart of scores."""

from collections.abc import Mapping
from typing import Any

from shiftaudit.gates.limits import Limit
from shiftaudit.results.scores import Scale
from shiftaudit.results.wording import number
from shiftaudit.views.blocks import Mark


def limit_of(settings: Mapping[str, Any], scale: Scale) -> Limit | None:
    """The floor or ceiling that the run was gated on."""
    for side in ("under", "over"):
        if isinstance(at := settings.get(f"fail_{side}"), int | float):
            return Limit(side, at, scale)
    return None


def limit_marks(limit: Limit | None) -> list[Mark]:
    return [Mark(f"limit {limit.at:g}", limit.at, "bad")] if limit else []


def score_marks(label: str, value: float | None) -> list[Mark]:
    return [] if value is None else [Mark(f"{label} {number(value)}", value)]
