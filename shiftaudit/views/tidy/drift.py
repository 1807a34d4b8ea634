"""Each batch's scores, alarms and moved columns as tidy rows."""

from shiftaudit.results.drift import Drift
from shiftaudit.views.blocks import (
    TidyRow,
)
from shiftaudit.views.drift import change_subject
from shiftaudit.views.tidy.scores import tidy_scored


def tidy(drift: Drift) -> list[TidyRow]:
    rows: list[TidyRow] = []
    for index, batch in enumerate(drift.batches):
        scored = tidy_scored(batch, {"batch": batch.batch}) or [
            {"batch": batch.batch, "n": batch.n}
        ]
        alarms: TidyRow = {"alarm": batch.alarm, "performance_alarm": batch.performance_alarm}
        scored += [
            {
                "batch": batch.batch,
                "n": batch.rows,
                "metric": change_subject(moved.column, change).removeprefix("the "),
                "value": change.values[index],
            }
            for moved in drift.moved
            for change in moved.changes
        ]
        rows += [row | alarms | {"level": batch.level} for row in scored]
    return rows
