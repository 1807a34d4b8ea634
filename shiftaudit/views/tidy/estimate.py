"""Each estimate by group, and the reference, as tidy rows."""

from shiftaudit.results.estimate import Estimation
from shiftaudit.views.blocks import (
    TidyRow,
)
from shiftaudit.views.tidy.scores import tidy_grouped, tidy_scored


def tidy(result: Estimation) -> list[TidyRow]:
    rows = [
        row
        for name, estimate in result.estimates.by_name.items()
        for row in tidy_grouped(estimate.by_group, {"assumption": name})
    ]
    leading = dict.fromkeys(rows[0]) | {"assumption": "reference", "group": "all rows"}
    return rows + tidy_scored(result.reference, leading)
