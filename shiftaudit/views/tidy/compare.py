"""Each model's scores and differences as tidy rows."""

from shiftaudit.results.compare import Comparison
from shiftaudit.results.scores import key_text
from shiftaudit.views.blocks import (
    TidyRow,
)
from shiftaudit.views.tidy.scores import tidy_grouped

#: The tidy columns that hold a difference, and their fields.
_TIDY = {
    "difference": "value",
    "difference_low": "low",
    "difference_high": "high",
    "p_value": "p_value",
    "p_adjusted": "p_adjusted",
}


def tidy(result: Comparison) -> list[TidyRow]:
    """Each model's scores, and beside them its differences from the baseline."""
    rows = []
    for model in result.models:
        changes = [] if model.changes is None else [*model.changes.groups, model.changes.overall]
        by_group = {key_text(change.key): change for change in changes}
        for row in tidy_grouped(model, {"model": model.name}):
            change = by_group.get(str(row["group"]))
            difference = change and change.differences.get(str(row["metric"]))
            rows.append(
                row
                | {name: getattr(difference, field, None) for name, field in _TIDY.items()}
                | {name: getattr(change, name, None) for name in ("fixed", "broken")}
            )
    return rows
