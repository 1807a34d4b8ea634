"""Tables and interval charts, laid out for the template."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from shiftaudit.render.axes import Axis, score_axis
from shiftaudit.render.common import cell_text, first_rows, numeric_columns
from shiftaudit.results.wording import number
from shiftaudit.views.blocks import Cell, Interval, IntervalChart, Row, Table, Tone
from shiftaudit.views.cells import MOST_ROWS

#: A column of text longer than this may wrap.
_SHORT_TEXT = 24
_LEADING_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")


class Bar(NamedTuple):
    """Places on the axis, from 0 to 1."""

    start: float
    value: float
    end: float
    #: Whether the interval runs off the axis.
    open: bool
    tip: str


class Line(NamedTuple):
    tone: Tone
    #: Each cell's text, and its value where the text does not give it.
    cells: Sequence[tuple[str, float | None]]
    bar: Bar | None


class Sheet(NamedTuple):
    columns: Sequence[str]
    #: `t` for text, `w` for text that wraps, nothing for numbers: every cell repeats it.
    classes: Sequence[str]
    lines: Sequence[Line]
    rest: str
    chart: IntervalChart | None
    axis: Axis | None
    #: Names the grid that the rows share. Equal grids, and only those, get equal names, as one
    #: notebook holds many reports.
    grid: str


def sheet(table: Table, chart: IntervalChart | None = None) -> Sheet:
    rows, rest = first_rows(table, MOST_ROWS)
    axis, grid = None, ""
    bars: Sequence[Bar | None] = [None] * len(rows)
    if chart:
        intervals = chart.intervals[: len(rows)]
        axis = score_axis(intervals, chart.marks, steps=4)
        bars = [_bar(interval, axis) for interval in intervals]
        grid = f"g{crc32(repr((axis, chart.marks)).encode()):x}"
    classes = [
        "" if numeric else "w" if _is_long(rows, column) else "t"
        for column, numeric in enumerate(numeric_columns(table, rows))
    ]
    lines = [
        Line(row.tone, [(cell_text(cell), _hidden_value(cell)) for cell in row.cells], bar)
        for row, bar in zip(rows, bars, strict=True)
    ]
    return Sheet(table.columns, classes, lines, rest, chart, axis, grid)


def _is_long(rows: Sequence[Row], column: int) -> bool:
    return any(len(cell_text(row.cells[column])) > _SHORT_TEXT for row in rows)


def _hidden_value(cell: str | Cell) -> float | None:
    if isinstance(cell, str) or cell.value is None:
        return None
    shown = _LEADING_NUMBER.match(cell.text.replace(",", ""))
    if shown and math.isclose(float(shown[0]), cell.value, rel_tol=0.01):
        return None
    return float(f"{cell.value:.6g}")


def _bar(interval: Interval, axis: Axis) -> Bar | None:
    value, low, high = interval.value, interval.low, interval.high
    if value is None:
        return None
    start, end = axis.span(low, high)
    runs_off = not (axis.holds(low) and axis.holds(high))
    return Bar(start, axis.share(value), end, runs_off, tip(value, low, high))


def tip(value: float, low: float | None, high: float | None) -> str:
    """`0.745 (0.710 to 0.780)`."""
    if low is None and high is None:
        return number(value)
    start = "−∞" if low is None else number(low, value)
    return f"{number(value)} ({start} to {'∞' if high is None else number(high, value)})"
