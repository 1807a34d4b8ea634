"""Curves and timelines drawn with characters, readable without colour."""

from collections.abc import Sequence
from itertools import cycle, groupby, pairwise

from shiftaudit.render.axes import Axis, score_axis, x_axis
from shiftaudit.render.common import and_more
from shiftaudit.render.terminal.screen import Screen, width_of
from shiftaudit.views.blocks import CurveChart, Point

_HEIGHT = 11
_WIDEST = 90
_MARKERS = "●◆▲■○"
#: Columns from one marker to the next on a dense curve.
_MARKER_GAP = 4


class _Plot:
    """A grid of characters, each with a style. Row 0 is the bottom."""

    def __init__(self, across: Axis, up: Axis, width: int) -> None:
        self.across, self.up, self.width = across, up, width
        steps = len(up.ticks) - 1
        self.height = steps * max(1, round(_HEIGHT / steps)) + 1
        self.cells = [[(" ", "plain")] * width for _ in range(self.height)]

    def column(self, x: float) -> int:
        return round(self.across.share(x) * (self.width - 1))

    def row(self, y: float) -> int:
        return round(self.up.share(y) * (self.height - 1))

    def fill(self, column: int, first: int, last: int, glyph: str, style: str) -> None:
        for row in range(first, last + 1):
            self.cells[row][column] = glyph, style

    def trace(self, points: Sequence[Point], part: str) -> dict[int, float]:
        """`y`, `low` or `high` at each column: averaged where points crowd, joined where not."""
        heights: dict[int, float | None] = {}
        for column, crowd in groupby(points, lambda point: self.column(point.x)):
            known = [value for point in crowd if (value := getattr(point, part)) is not None]
            heights[column] = sum(known) / len(known) if known else None
        traced = {column: height for column, height in heights.items() if height is not None}
        for (left, start), (right, end) in pairwise(heights.items()):
            if start is not None and end is not None:
                for column in range(left + 1, right):
                    traced[column] = start + (end - start) * (column - left) / (right - left)
        return traced

    def band(self, points: Sequence[Point]) -> bool:
        """Shade the interval unless it is no wider than the line, and say whether it was."""
        lows, highs = self.trace(points, "low"), self.trace(points, "high")
        spans = {c: (self.row(lows[c]), self.row(highs[c])) for c in lows.keys() & highs.keys()}
        if all(high - low < 2 for low, high in spans.values()):
            return False
        for column, (low, high) in spans.items():
            self.fill(column, low, high, "░", "muted")
        return True

    def line(self, points: Sequence[Point], style: str) -> None:
        rows = {column: self.row(y) for column, y in self.trace(points, "y").items()}
        for column, row in rows.items():
            before = rows.get(column - 1, row)
            self.fill(column, min(before, row), max(before, row), "│", style)
            self.cells[before][column] = "╯" if row > before else "╮", style
            self.cells[row][column] = "─" if row == before else "╭" if row > before else "╰", style

    def markers(self, points: Sequence[Point], glyph: str, style: str) -> None:
        heights, last = self.trace(points, "y"), -_MARKER_GAP
        for point in points:
            column = self.column(point.x)
            if point.y is not None and column - last >= _MARKER_GAP:
                # Where curves coincide, a marker steps aside along its line.
                for near in (column, column + 1, column - 1, column + 2, column - 2):
                    if (
                        near in heights
                        and self.cells[self.row(heights[near])][near][0] not in _MARKERS
                    ):
                        self.cells[self.row(heights[near])][near] = glyph, style
                        break
                last = column


def curve_lines(chart: CurveChart, screen: Screen) -> list[str]:
    curves = [sorted(curve.points, key=lambda p: p.x) for curve in chart.curves[: len(_MARKERS)]]
    points = [point for curve in curves for point in curve]
    if all(point.y is None for point in points):
        return []
    if len(curves) > 1:
        # Their bands are not drawn, so they get no room.
        points = [Point(x=point.x, y=point.y) for point in points]
    up = score_axis(points, chart.y_marks, steps=4, reach=chart.y_reach)
    margin = max(len(text) for _, text in up.ticks) + 2
    width = min(_WIDEST, screen.width - margin - 3)
    label = max((width_of(screen.clean(text)) for text in chart.x_labels), default=7)
    plot = _Plot(x_axis(chart, steps=max(1, width // (label * 3 // 2 + 3))), up, width)
    key = _draw(plot, chart, curves)

    lines = screen.paragraph(chart.title, "bold") if chart.title else []
    lines += screen.paragraph(chart.y_axis, "muted", indent=2)
    labels = {plot.row(at): text for at, text in up.ticks}
    for row in reversed(range(plot.height)):
        edge = f"{labels.get(row, ''):>{margin}} {'┤' if row in labels else '│'}"
        runs = groupby(plot.cells[row], lambda cell: cell[1])
        drawn = (screen.paint("".join(glyph for glyph, _ in run), style) for style, run in runs)
        lines.append(screen.paint(edge, "muted") + "".join(drawn))
    name = screen.clean(chart.x_axis)
    for line in (*_ruler(plot, screen), " " * ((plot.width - width_of(name)) // 2) + name):
        lines.append(" " * (margin + 1) + screen.paint(line, "muted"))
    return lines + _key_lines(key, screen)


def _draw(
    plot: _Plot, chart: CurveChart, curves: Sequence[Sequence[Point]]
) -> list[tuple[str, str, str]]:
    """Fill the plot, and return its key as glyph, style and label."""
    key = []
    if len(curves) == 1 and plot.band(curves[0]):
        key.append(("░", "muted", "95% interval"))
    for mark, glyph in zip(chart.y_marks, cycle("╌=_")):
        plot.cells[plot.row(mark.at)] = [(glyph, mark.tone)] * plot.width
        key.append((glyph, mark.tone, mark.label))
    for mark, glyph in zip(chart.x_marks, cycle("┊│")):
        plot.fill(plot.column(mark.at), 0, plot.height - 1, glyph, mark.tone)
        key.append((glyph, mark.tone, mark.label))
    for number in reversed(range(len(curves))):
        plot.line(curves[number], f"curve {number}")
    for number, curve in enumerate(curves):
        marked = len(curves) > 1 or len(curve) * _MARKER_GAP <= plot.width
        if marked:
            plot.markers(curve, _MARKERS[number], f"curve {number}")
        glyph = _MARKERS[number] if marked else "─"
        key.insert(number, (glyph, f"curve {number}", chart.curves[number].label))
    singled = [(p.x, p.y) for curve in curves for p in curve if p.tone == "bad" and p.y is not None]
    for x, y in singled:
        plot.cells[plot.row(y)][plot.column(x)] = "✗", "bad"
    key.append(("✗", "bad", chart.singled_out if singled else ""))
    return [*key, ("…", "muted", and_more(len(chart.curves) - len(curves), "curve"))]


def _ruler(plot: _Plot, screen: Screen) -> tuple[str, str]:
    """The bottom edge and its labels, leaving out those that would collide."""
    edge, labels = ["└", *"─" * plot.width], ""
    for at, raw in plot.across.ticks:
        text, column = screen.clean(raw), plot.column(at) + 1
        start = min(max(0, column - width_of(text) // 2), plot.width + 1 - width_of(text))
        if start >= width_of(labels) + 2 * bool(labels):
            labels += " " * (start - width_of(labels)) + text
            edge[column] = "┬"
    return "".join(edge), labels


def _key_lines(key: Sequence[tuple[str, str, str]], screen: Screen) -> list[str]:
    lines: list[str] = []
    used = screen.width
    for glyph, style, label in key:
        if not label:
            continue
        lead, size = f"  {screen.paint(glyph, style)} ", width_of(screen.clean(label)) + 5
        if used + size <= screen.width:
            lines[-1] += f" {lead}{screen.clean(label)}"
            used += size
        else:
            lines += screen.paragraph(label, lead=lead, indent=4)
            used = size
    return lines
