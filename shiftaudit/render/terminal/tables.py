"""Tables, with or without interval bars, fitted to the screen's width."""

from collections.abc import Sequence
from itertools import zip_longest

from shiftaudit.render.axes import Axis, score_axis
from shiftaudit.render.common import cell_text, first_rows, numeric_columns
from shiftaudit.render.terminal.screen import Screen, pad, width_of, wrap
from shiftaudit.views.blocks import Interval, IntervalChart, Mark, Table

MOST_ROWS = 20
_MOST_LINES_IN_CELL = 6
_GAP = 2
_NARROWEST_TEXT = 12
#: Text up to this wide stays on one line, or its column is cut.
_SHORT_TEXT = 24
_NARROWEST_BAR, _WIDEST_BAR = 15, 41
#: Stands in the margin, so that a row's tone shows without colour.
SIGNS = {"bad": "✗", "warn": "!", "good": "✓"}


def table_lines(table: Table, screen: Screen, chart: IntervalChart | None = None) -> list[str]:
    rows, rest = first_rows(table, MOST_ROWS)
    if not rows:
        return []
    header = [screen.clean(name) for name in table.columns]
    body = [[screen.clean(cell_text(cell)) for cell in row.cells] for row in rows]
    numeric = numeric_columns(table, rows)
    room = screen.width - (_NARROWEST_BAR + _GAP if chart else 0)
    widths = _fit(header, body, numeric, room, keep=chart.bar_after if chart else 2)

    bars, key = [""] * (len(rows) + 1), ""
    if chart:
        spare = screen.width - sum(widths) - _GAP * (len(widths) + 1)
        if spare >= _NARROWEST_BAR:
            bars, key = _bars(chart, len(rows), min(spare, _WIDEST_BAR), screen)

    def lines_of(texts: Sequence[str], bar: str, style: str) -> list[str]:
        cells = [_cell_lines(text, width) for text, width in zip(texts, widths, strict=False)]
        if style == "bold":
            cells = [[""] * (max(map(len, cells)) - len(cell)) + cell for cell in cells]
        layers = list(zip_longest(*cells, fillvalue=""))
        lines = []
        for number, layer in enumerate(layers):
            parts = [
                screen.paint(pad(text, width, right=right), style)
                for text, width, right in zip(layer, widths, numeric, strict=False)
            ]
            if chart and bar:
                with_bar = number == (len(layers) - 1 if style == "bold" else 0)
                parts.insert(chart.bar_after, bar if with_bar else " " * min(spare, _WIDEST_BAR))
            sign = screen.paint(SIGNS.get(style, " "), style) if number == 0 else " "
            lines.append(f"{sign} {(' ' * _GAP).join(parts)}")
        return lines

    lines = lines_of(header, bars[0], "bold")
    for texts, bar, row in zip(body, bars[1:], rows, strict=True):
        lines += lines_of(texts, bar, row.tone)
    hidden = [name for name in table.columns[len(widths) :] if name]
    for footer in (rest and f"… {rest}", key, f"No room for: {', '.join(hidden)}" * bool(hidden)):
        if footer:
            lines += screen.paragraph(footer, "muted", indent=2)
    return lines


def _fit(
    header: Sequence[str],
    body: Sequence[Sequence[str]],
    numeric: Sequence[bool],
    room: int,
    keep: int,
) -> list[int]:
    """Widths of the leading columns that fit. Long text wraps; a number never does."""
    full, least = [], []
    for column, name in enumerate(header):
        content = max(width_of(row[column]) for row in body)
        heading = min(max(map(width_of, name.split()), default=0), 2 * _NARROWEST_TEXT)
        full.append(max(content, width_of(name), 1))
        wrapped = min(content, max(_SHORT_TEXT, min(content // 2 + 4, room * 2 // 5)))
        least.append(max(content if numeric[column] else wrapped, heading, 1))

    def spare(widths: Sequence[int]) -> int:
        return room - sum(widths) - _GAP * len(widths)

    widths = least[:]
    while len(widths) > keep and spare(widths) < 0:
        widths.pop()
    texts = [column for column in range(len(widths)) if not numeric[column]]
    while texts and spare(widths) < 0:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _NARROWEST_TEXT:
            break
        widths[widest] -= 1
    for column in sorted(range(len(widths)), key=numeric.__getitem__):
        wanted = full[column] - widths[column]
        if not numeric[column] or wanted <= spare(widths):
            widths[column] += max(0, min(wanted, spare(widths)))
    return widths


def _cell_lines(text: str, width: int) -> list[str]:
    """Text that is far too long keeps both ends, as names often differ only in the last part."""
    lines = wrap(text, width)
    if len(lines) > _MOST_LINES_IN_CELL:
        lines[_MOST_LINES_IN_CELL - 2 : -1] = ["…"]
    return lines


def _bars(chart: IntervalChart, count: int, width: int, screen: Screen) -> tuple[list[str], str]:
    """The axis and each row's bar, and the line that says how to read them."""
    intervals = chart.intervals[:count]
    axis = score_axis(intervals, chart.marks, steps=6)
    marks = list(zip("┊│", chart.marks, strict=False))
    left, right = axis.ticks[0][1], axis.ticks[-1][1]
    ruler = f"{left} {'╌' * (width - len(left) - len(right) - 2)} {right}"
    bars = [screen.paint(ruler if len(ruler) == width else " " * width, "muted")]
    for interval, row in zip(intervals, chart.table.rows, strict=False):
        bars.append(screen.paint(_bar(interval, axis, marks, width), row.tone))
    key = [f"─●─ {chart.axis}", *(f"{glyph} {mark.label}" for glyph, mark in marks)]
    return bars, "   ".join(key)


def _bar(interval: Interval, axis: Axis, marks: Sequence[tuple[str, Mark]], width: int) -> str:
    cells = [" "] * width
    if interval.value is not None:
        start, end = (round(at * (width - 1)) for at in axis.span(interval.low, interval.high))
        cells[start : end + 1] = "─" * (end + 1 - start)
        if not axis.holds(interval.low):
            cells[0] = "←"
        if not axis.holds(interval.high):
            cells[-1] = "→"
    for glyph, mark in marks:
        cells[round(axis.share(mark.at) * (width - 1))] = glyph
    if interval.value is not None:
        cells[round(axis.share(interval.value) * (width - 1))] = "●"
    return "".join(cells)
