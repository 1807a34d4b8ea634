"""Curves and timelines as SVG geometry.

Paths are drawn in a square that stretches to the page, and text is placed by percentage outside
it, so that a chart fits a phone without its labels shrinking.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from shiftaudit.render.axes import Axis, score_axis, x_axis
from shiftaudit.render.common import and_more
from shiftaudit.render.html.tables import tip
from shiftaudit.views.blocks import Curve, CurveChart, Point, Tone

#: The side of the square, as in the template.
_SIDE = 1000
_MOST_CURVES = 12
#: With more points than this, a dot shows only under the pointer.
_MOST_DOTS = 30


class Dot(NamedTuple):
    x: float
    y: float
    tone: Tone
    tip: str


class Trace(NamedTuple):
    label: str
    line: str
    band: str
    dots: Sequence[Dot]
    dense: bool


class Figure(NamedTuple):
    chart: CurveChart
    across: Axis
    up: Axis
    traces: Sequence[Trace]
    rest: str


def figure(chart: CurveChart) -> Figure:
    curves = chart.curves[:_MOST_CURVES]
    points = [point for curve in curves for point in curve.points]
    up = score_axis(points, chart.y_marks, steps=4 if chart.essential else 3, reach=chart.y_reach)
    label = max(map(len, chart.x_labels), default=4)
    across = x_axis(chart, steps=max(2, (78 if chart.essential else 28) // (label + 3)))
    traces = [_trace(curve, chart, across, up) for curve in curves]
    return Figure(chart, across, up, traces, and_more(len(chart.curves) - len(curves), "curve"))


def _trace(curve: Curve, chart: CurveChart, across: Axis, up: Axis) -> Trace:
    def corner(x: float, height: float) -> str:
        return f"{across.share(x) * _SIDE:.0f},{(1 - height) * _SIDE:.0f}"

    points = sorted(curve.points, key=lambda point: point.x)
    drawn = _thinned(points, 400 if chart.essential else 100)
    line = band = ""
    for run in _runs(drawn, (point.y is not None for point in drawn)):
        corners = [corner(point.x, up.share(point.y or 0)) for point in run]
        # A lone point is drawn twice, which a round cap shows as a dot.
        line += f"M{' '.join(corners if len(run) > 1 else corners * 2)}"
    bounded = (p.y is not None and (p.low, p.high) != (None, None) for p in drawn)
    for run in _runs(drawn, bounded):
        spans = [(point.x, *up.span(point.low, point.high)) for point in run]
        edge = [corner(x, low) for x, low, _ in spans] + [corner(x, h) for x, _, h in spans[::-1]]
        band += f"M{' '.join(edge)}Z"

    name = f"{curve.label}, " if len(chart.curves) > 1 else ""
    dots = [
        Dot(
            across.share(point.x),
            1 - up.share(point.y),
            point.tone,
            f"{name}{_place(point.x, chart)}: {tip(point.y, point.low, point.high)}",
        )
        for point in _thinned(points, 120 // min(4, len(chart.curves)) if chart.essential else 15)
        if point.y is not None
    ]
    return Trace(curve.label, line, band, dots, dense=len(points) > _MOST_DOTS)


def _place(x: float, chart: CurveChart) -> str:
    return chart.x_labels[round(x)] if chart.x_labels else f"at {x:g}"


def _runs(points: Sequence[Point], wanted: Iterable[bool]) -> list[list[Point]]:
    """Unbroken stretches of wanted points: an undefined score leaves a gap."""
    runs = groupby(zip(points, wanted, strict=True), lambda pair: pair[1])
    return [[point for point, _ in run] for keep, run in runs if keep]


def _thinned(points: Sequence[Point], stretches: int) -> Sequence[Point]:
    """The lowest and highest point of each stretch and its first alarm, so no spike is lost."""
    if len(points) <= 2 * stretches:
        return points
    kept = {0, len(points) - 1}
    for _, stretch in groupby(range(len(points)), lambda i: i * stretches // len(points)):
        indices = list(stretch)
        known = sorted((y, i) for i in indices if (y := points[i].y) is not None)
        kept.update((known[0][1], known[-1][1]) if known else indices[:1])
        kept.update([i for i in indices if points[i].tone == "bad"][:1])
    return [points[i] for i in sorted(kept)]
