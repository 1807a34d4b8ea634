import random
from dataclasses import replace

import pytest

from shiftaudit.render.axes import round_axis
from shiftaudit.render.formats import EXTENSIONS, render
from shiftaudit.views.blocks import Curve, Point
from tests.render.pages import curves_chart, groups_chart, page_of, timeline


def test_ticks_are_few_distinct_true_and_enclose_the_values():
    rng = random.Random(0)
    for _ in range(500):
        size = 10 ** rng.uniform(-12, 12)
        start = rng.choice([0, 1, -1, 1000]) * size * rng.random()
        values = [start, start + size * rng.uniform(0.01, 1)]
        axis = round_axis(values, steps=4)
        assert all(map(axis.holds, values))
        assert 2 <= len(axis.ticks) <= 8
        for at, text in axis.ticks:
            shown = float(text.replace(",", ""))
            assert shown == pytest.approx(at, abs=(axis.high - axis.low) / 1000, rel=0)


def test_perfect_scores_get_no_axis_past_one():
    assert round_axis([1.0, 1.0], steps=4).high == pytest.approx(1)


@pytest.mark.parametrize("extension", EXTENSIONS)
@pytest.mark.parametrize(
    "points",
    [
        [],
        [Point(x=0, y=None)],
        [Point(x=0, y=0.0)],
        [Point(x=0, y=1e300, low=None, high=1e301), Point(x=1, y=None), Point(x=2, y=-1e300)],
        [Point(x=x, y=0.1 + x * 1e-17, low=0.1, high=0.1) for x in range(3)],
    ],
)
def test_degenerate_charts_render_without_nan(extension, points):
    curves = [Curve("a", points)]
    page = page_of(
        groups_chart([]),
        groups_chart(["only"]),
        replace(curves_chart(), curves=curves),
        replace(curves_chart(), curves=[], x_marks=[]),
        replace(timeline(["a", "b", "c"][: len(points) or 1]), curves=curves),
        tidy=lambda: [{"device": "only"}],
    )
    text = render([page], extension).decode()
    assert "only" in text
    assert "nan" not in text
