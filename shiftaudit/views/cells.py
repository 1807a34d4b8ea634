"""Numbers as the cells of a table, and tables that are cut to what any format shows."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from shiftaudit.results.scores import Score
from shiftaudit.results.wording import interval, number, percent, signed
from shiftaudit.views.blocks import Cell, Interval, Row, Table

Item = TypeVar("Item")

#: No format shows more rows than this.
MOST_ROWS = 1000


def table_of(
    columns: Sequence[str], items: Sequence[Item], row: Callable[[Item], Row], noun: str
) -> Table:
    rows = [row(item) for item in items[:MOST_ROWS]]
    return Table(columns=columns, rows=rows, noun=noun, more=len(items) - len(rows))


def cell(value: float | None, like: float | None = None) -> Cell:
    return Cell(number(value, like), value)


def change_cell(change: float | None, like: float | None = None) -> Cell:
    return Cell(signed(change, like), change)


def count_cell(count: int) -> Cell:
    return Cell(f"{count:,}", count)


def share_cell(share: float | None) -> Cell:
    return Cell("n/a" if share is None else percent(share), share)


def p_cell(p: float | None) -> Cell:
    return Cell("" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}", p)


def interval_cell(score: Score, like: float | None) -> Cell:
    return Cell(interval(score, like), score.low)


def as_interval(score: Score) -> Interval:
    return Interval(value=score.value, low=score.low, high=score.high)
