"""Axes with round ticks, for the terminal's charts and the page's."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shiftaudit.render.common import shortened
from shiftaudit.views.blocks import CurveChart, Interval, Mark, Point

#: How many typical spans a bound may lie beyond the values before it runs off the axis.
_SLACK = 3


@dataclass(frozen=True, slots=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def share(self, value: float) -> float:
        """Where a value lies, from 0 to 1; one beyond an end is at that end."""
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))

    def span(self, low: float | None, high: float | None) -> tuple[float, float]:
        """Where an interval lies; a missing bound runs to the end."""
        return 0.0 if low is None else self.share(low), 1.0 if high is None else self.share(high)

    def holds(self, value: float | None) -> bool:
        slack = (self.high - self.low) * 1e-9
        return value is not None and self.low - slack <= value <= self.high + slack


def round_axis(values: Iterable[float | None], steps: int) -> Axis:
    """An axis round the values, with about this many steps from tick to tick."""
    known = _finite(values) or [0.0, 1.0]
    low, high = min(known), max(known)
    if math.isclose(low, high, rel_tol=1e-9, abs_tol=1e-100):
        margin = abs(low) / 10 if abs(low) > 1e-100 else 1.0
        # Most scores end at 0 or 1, so an axis that touches either does not pass it.
        low, high = low if low == 0 else low - margin, high if high == 1 else high + margin
    rough = (high - low) / steps
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(size for size in (1, 2, 5, 10) if size * power >= rough * 0.75)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    size = max(abs(first), abs(last)) * step
    ticks = [(i * step, _tick_text(i * step, step, size)) for i in range(first, last + 1)]
    return Axis(first * step, last * step, ticks)


def score_axis(
    scores: Sequence[Interval | Point],
    marks: Sequence[Mark],
    steps: int,
    reach: Sequence[float] = (),
) -> Axis:
    """An axis for scores with intervals, where one vast interval cannot flatten the rest."""
    values = _finite(score.y if isinstance(score, Point) else score.value for score in scores)
    values += _finite(mark.at for mark in marks)
    bounds = _finite(bound for score in scores for bound in (score.low, score.high))
    widths = sorted(s.high - s.low for s in scores if s.low is not None and s.high is not None)
    if values and widths:
        low, high = min(values), max(values)
        slack = _SLACK * max(high - low, widths[(len(widths) - 1) // 2])
        bounds = [min(high + slack, max(low - slack, bound)) for bound in bounds]
    return round_axis([*values, *bounds, *reach], steps)


def x_axis(chart: CurveChart, steps: int) -> Axis:
    """The axis along a chart: it ends where the data ends, and a timeline's ticks are labels."""
    if chart.x_labels:
        count = len(chart.x_labels)
        every = max(1, math.ceil((count - 1) / steps))
        # Both ends are labelled, so the tick before the last gives way if it is too near.
        places: list[float] = [*range(0, count - math.ceil(0.75 * every), every), count - 1]
        ticks = [(at, shortened(chart.x_labels[int(at)], 24)) for at in sorted({0, *places})]
        return Axis(0, count - 1, ticks) if count > 1 else Axis(-1, 1, ticks)
    places = [point.x for curve in chart.curves for point in curve.points]
    places = _finite([*places, *(mark.at for mark in chart.x_marks)])
    axis = round_axis(places, steps)
    if len(set(places)) < 2:
        return axis
    tight = Axis(min(places), max(places), ())
    return Axis(tight.low, tight.high, [tick for tick in axis.ticks if tight.holds(tick[0])])


def _finite(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None and math.isfinite(value)]


def _tick_text(value: float, step: float, size: float) -> str:
    place = math.floor(math.log10(step) + 1e-9)
    if size >= 1e7 or size < 1e-4:
        return f"{value:.{math.floor(math.log10(size)) - place + 1}g}"
    return f"{value:,.{max(0, -place)}f}"
