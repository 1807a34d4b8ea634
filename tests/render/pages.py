"""Pages made straight from blocks, so that formats are tested apart from any audit."""

import math

from shiftaudit.results.record import Gate
from shiftaudit.views.blocks import (
    Cell,
    Curve,
    CurveChart,
    Facts,
    Heading,
    Interval,
    IntervalChart,
    Mark,
    Note,
    Page,
    Point,
    Row,
    Table,
)

#: Names that mean something to some format, and how each must be shown.
AWKWARD = {
    name: name
    for name in (
        "<script>alert(1)</script>",
        '"><img src=x>',
        "[red]",
        "[a](b)",
        "a|b",
        "a\\|b",
        "=1+1",
        "**a** _b_ ```",
        "# 1. &amp;",
        "]]>",
        "{{ 7 * 7 }}",
        "서울 공장",
    )
} | {
    "\x1b[31mred": r"\x1b[31mred",
    "two\r\nlines": r"two\r\nlines",
    "\x00\x9b\u202e\udc80": r"\x00\x9b\u202e\udc80",
}


def page_of(*blocks, **changes):
    fields = {
        "title": "groups: preds.csv by device",
        "verdict": "fail",
        "headline": "The worst group is device=C, with accuracy 0.700.",
        "tone": "bad",
        "gates": [
            Gate(name="max-gap", passed=True, reason="The gap is 0.2, within 0.3."),
            Gate(name="fail-under", passed=False, reason="device=C scores 0.700, under 0.800."),
        ],
        "facts": Facts([("Read", "preds.csv, 6,000 rows"), ("Task", "binary, positive class 1")]),
        "blocks": blocks,
        "notes": [],
        "tidy": list,
    }
    return Page(**fields | changes)


def groups_chart(names):
    """Groups whose accuracy rises evenly from 0.7 to 0.9, and whose row counts fall."""
    values = [0.7 + 0.2 * i / max(1, len(names) - 1) for i in range(len(names))]
    counts = [1200 - 700 * i // max(1, len(names) - 1) for i in range(len(names))]
    rows = [
        Row(
            [name, Cell(f"{n:,}", n), Cell(f"{v:.3f}", v), f"{v - 0.04:.3f} to {v + 0.04:.3f}"],
            "bad" if v < 0.8 else "plain",
        )
        for name, n, v in zip(names, counts, values, strict=True)
    ]
    return IntervalChart(
        table=Table(
            columns=["device", "rows", "accuracy", "95% interval"], rows=rows, noun="group"
        ),
        intervals=[Interval(value=v, low=v - 0.04, high=v + 0.04) for v in values],
        axis="accuracy",
        bar_after=3,
        marks=[Mark("limit 0.8", 0.8, "bad")],
    )


def curves_chart(labels=("overall", "worst group")):
    def point(x, number):
        y = 0.5 + 0.4 * math.exp(-x * (number + 1) / 4)
        return Point(x=x, y=y, low=y - 0.03, high=y + 0.03)

    return CurveChart(
        title="Noise on voltage",
        x_axis="noise (multiples of sd)",
        y_axis="accuracy",
        curves=[
            Curve(label, [point(x, number) for x in (0, 0.5, 1, 2, 5)])
            for number, label in enumerate(labels)
        ],
        x_marks=[Mark("knee", 0.6, "warn")],
    )


def timeline(labels):
    """Level, then a ramp with alarms from four fifths of the way along."""
    points = []
    for i in range(len(labels)):
        y = 2 + 0.2 * math.sin(i) + 6 * max(0, i / len(labels) - 0.6)
        tone = "bad" if i >= 0.8 * len(labels) else "plain"
        points.append(Point(x=i, y=y, low=y - 0.4, high=y + 0.4, tone=tone))
    return CurveChart(
        title="Error over time",
        x_axis="day",
        y_axis="rmse",
        curves=[Curve("rmse", points)],
        x_labels=labels,
        singled_out="in alarm",
        x_marks=[Mark("first alarm", math.ceil(0.8 * len(labels)), "bad")],
        y_marks=[Mark("reference", 2)],
    )


def page_saying(text):
    """A page with this text in every place where a user's text can be."""
    return page_of(
        Heading(text),
        Note(text),
        Table(columns=[text, "n"], rows=[Row([text, Cell("1", 1)])]),
        groups_chart([text, "other"]),
        curves_chart([text, "other"]),
        timeline([text, "b", "c", "d", "e"]),
        title=text,
        headline=text,
        gates=[Gate(name=text, passed=False, reason=text)],
        facts=Facts([(text, text)]),
        notes=[text],
        tidy=lambda: [{"group": text, text: text, "value": -1.5}],
    )
