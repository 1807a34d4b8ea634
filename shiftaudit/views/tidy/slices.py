"""Each slice's scores as tidy rows."""

from shiftaudit.results.slices import Slices
from shiftaudit.views.blocks import (
    TidyRow,
)
from shiftaudit.views.tidy.scores import tidy_scored

_FIGURES = ("rows", "share_of_rows", "share_of_errors", "excess", "p_adjusted")


def tidy(result: Slices) -> list[TidyRow]:
    rows = [
        row | {name: getattr(each, name) for name in _FIGURES}
        for each in result.slices
        for row in tidy_scored(each, {"rule": each.rule})
    ]
    whole = tidy_scored(result.overall, {"rule": "all rows"})
    return rows + [row | dict.fromkeys(_FIGURES) for row in whole]
