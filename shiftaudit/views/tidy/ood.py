"""Flag rates and performance by group as tidy rows."""

from shiftaudit.results.ood import Strangeness
from shiftaudit.views.blocks import TidyRow
from shiftaudit.views.tidy.scores import tidy_grouped


def tidy(result: Strangeness) -> list[TidyRow]:
    performance = tidy_grouped(result.performance) if result.performance else []
    rows = [*tidy_grouped(result.flagged), *performance]
    blank: TidyRow = {name: None for row in (rows[0], rows[-1]) for name in row}
    return [blank | row for row in rows]
