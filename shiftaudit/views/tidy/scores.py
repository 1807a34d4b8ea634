"""Scores as tidy rows: one for each set of rows and metric."""

from shiftaudit.results.scores import Grouped, Scored, key_text, value_text
from shiftaudit.views.blocks import TidyRow

_OWN_COLUMNS = {"group", "n", "metric", "value", "low", "high", "se", "reason"}


def tidy_scored(scored: Scored, leading: TidyRow) -> list[TidyRow]:
    return [
        {
            **leading,
            "n": scored.n,
            "metric": name,
            "value": score.value,
            "low": score.low,
            "high": score.high,
            "se": score.se,
            "reason": score.reason,
        }
        for name, score in scored.metrics.items()
    ]


def tidy_grouped(grouped: Grouped, leading: TidyRow | None = None) -> list[TidyRow]:
    """The groups worst first, then all the rows. Each grouping column is a column here too."""
    leading = leading or {}
    headings = {
        column: f"{column}_group" if column in _OWN_COLUMNS or column in leading else column
        for grouping in grouped.groupings
        for column in grouping
    }
    keyed = [*((group.key, group) for group in grouped.groups if group.key), ({}, grouped.overall)]
    rows = []
    for key, scored in keyed:
        values = {
            heading: value_text(key[column]) if column in key else None
            for column, heading in headings.items()
        }
        rows += tidy_scored(scored, {**leading, "group": key_text(key), **values})
    return rows
