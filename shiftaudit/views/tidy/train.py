"""Each method's test scores by group as tidy rows."""

from shiftaudit.results.train import Training
from shiftaudit.views.blocks import (
    TidyRow,
)
from shiftaudit.views.tidy.scores import tidy_grouped


def tidy(result: Training) -> list[TidyRow]:
    return [
        row
        for method in result.methods
        if method.test
        for row in tidy_grouped(method.test, {"method": method.method})
    ]
