import io
import re
import subprocess
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

import pytest

from shiftaudit.render.terminal import as_text, show
from shiftaudit.views.blocks import Cell, Curve, Heading, Interval, Point, Row, Table
from tests.render.pages import curves_chart, groups_chart, page_of, page_saying, timeline

COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "80")


def columns_of(text):
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def shown(page, stream):
    show([page], stream)
    return stream.getvalue()


def line_with(word, text):
    return next(line for line in text.splitlines() if word in line)


def test_the_verdict_comes_first_and_failed_gates_before_those_that_held():
    lines = as_text([page_of()]).splitlines()
    assert lines[0] == "FAIL  groups: preds.csv by device (1 of 2 gates failed)"
    assert lines[3].startswith("✗ fail-under")
    assert lines[4].startswith("✓ max-gap")


def test_an_audit_without_gates_does_not_claim_to_pass():
    assert as_text([page_of(verdict="none", gates=[])]).startswith("groups: preds.csv by device\n")


def test_a_long_failure_ends_with_its_verdict():
    lines = as_text([page_of(*[curves_chart()] * 3)]).splitlines()
    assert lines[-2:] == [lines[0], lines[3]]


def test_dots_and_the_limit_stand_where_the_axis_says():
    text = as_text([page_of(groups_chart(["first", "second", "third", "fourth"]))])
    ruler = re.search(r"([\d.]+) ╌+ ([\d.]+)", line_with("╌", text))
    low, high = float(ruler[1]), float(ruler[2])
    step = (high - low) / (len(ruler[0]) - 1)
    for name, glyph, value in [("first", "●", 0.7), ("fourth", "●", 0.9), ("first", "┊", 0.8)]:
        place = line_with(name, text).index(glyph) - ruler.start()
        assert low + place * step == pytest.approx(value, abs=step * 0.51)


def test_unbounded_vast_and_undefined_intervals():
    intervals = [
        Interval(value=0.7, low=0.68, high=None),
        Interval(value=0.8, low=0.78, high=1e9),
        Interval(value=None, low=None, high=None),
        Interval(value=0.9, low=0.88, high=0.92),
    ]
    chart = replace(groups_chart(["open", "vast", "undefined", "usual"]), intervals=intervals)
    text = as_text([page_of(chart)])
    assert "→" in line_with("open", text)
    assert "→" in line_with("vast", text)
    assert "●" not in line_with("undefined", text)
    assert line_with("open", text).index("●") < line_with("usual", text).index("●")


def test_a_long_list_is_cut_with_a_count_and_its_other_rows_are_never_made():
    class Rows(Sequence):
        def __len__(self):
            return 100_000

        def __getitem__(self, part):
            return [Row([f"d{i}", Cell("1", 1)]) for i in range(len(self))[part]]

    text = as_text([page_of(Table(columns=["a", "b"], rows=Rows(), noun="batch", more=5))])
    assert "d19" in text
    assert "d20" not in text
    assert "and 99,985 more batches" in text


def test_columns_that_do_not_fit_are_named():
    names = [f"metric_number_{i}" for i in range(7)]
    table = Table(columns=["g", *names], rows=[Row(["a", *[Cell("0.5", 0.5)] * 7])])
    assert "No room for: metric_number_4, metric_number_5" in as_text([page_of(table)])


def test_korean_names_keep_the_columns_in_line():
    text = as_text([page_of(groups_chart(["서울 공장", "plant B"]))])
    korean, latin = line_with("서울", text), line_with("plant B", text)
    assert columns_of(korean.partition("┊")[0]) == columns_of(latin.partition("┊")[0])


@pytest.mark.parametrize("width", [60, 80, 120])
@pytest.mark.parametrize("text", ["short", "many words " * 30, "x" * 300, "한국어이름" * 40])
def test_no_line_is_wider_than_the_terminal(monkeypatch, width, text):
    monkeypatch.setenv("COLUMNS", str(width))
    lines = COLOUR.sub("", shown(page_saying(text), Terminal())).splitlines()
    assert max(map(columns_of, lines)) <= width


def test_very_long_names_keep_the_end_that_tells_them_apart():
    text = as_text([page_of(groups_chart(["x" * 400 + " one", "x" * 400 + " two"]))])
    assert "one" in text
    assert "two" in text


def test_colour_only_on_a_terminal_and_never_with_no_color(monkeypatch):
    page = page_saying("a")
    assert "\x1b" in shown(page, Terminal())
    assert "\x1b" not in shown(page, io.StringIO())
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b" in shown(page, io.StringIO())
    monkeypatch.setenv("NO_COLOR", "1")
    assert shown(page, Terminal()) == as_text([page])


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "cp949"])
def test_a_stream_without_box_characters_gets_plain_ones(encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    show([page_saying("서울")], stream)
    stream.seek(0)
    text = stream.read()
    assert "-o-" in text
    assert ("서울" if encoding == "cp949" else r"\uc11c\uc6b8") in text
    assert r"\u25" not in text
    assert max(map(columns_of, text.splitlines())) <= 80


def test_a_curve_passes_through_its_points():
    points = [Point(x=0, y=1.0), Point(x=5, y=0.8), Point(x=10, y=0.2)]
    chart = replace(curves_chart(), curves=[Curve("a", points)], x_marks=[])
    text = as_text([page_of(chart)])
    ticks = [found.start() for found in re.finditer("┬", line_with("└", text))]
    assert line_with("1.0 ┤", text).index("●") == ticks[0]
    assert line_with("0.8 ┤", text).index("●") == pytest.approx((ticks[0] + ticks[-1]) / 2, abs=1)
    assert line_with("0.2 ┤", text).index("●") == ticks[-1]


def test_curves_that_coincide_both_show():
    points = curves_chart().curves[0].points
    chart = replace(curves_chart(), curves=[Curve("a", points), Curve("b", points)])
    text = as_text([page_of(chart)])
    assert text.count("●") == text.count("◆") == len(points) + 1


def test_a_timeline_shows_its_labels_and_alarms_only_from_the_first():
    text = as_text([page_of(timeline([f"day {i}" for i in range(500)]), gates=[])])
    plot = [line for line in text.splitlines() if "│" in line or "┤" in line]
    assert all(label in text for label in ("day 0", "day 499", "✗ in alarm"))
    assert min(line.index("✗") for line in plot if "✗" in line) == plot[-1].index("┊")


def test_an_axis_reaches_as_far_as_it_is_told():
    assert "0.0 ┤" in as_text([page_of(replace(curves_chart(), y_reach=[0, 1]))])


def test_page_only_charts_take_their_heading_with_them():
    page = page_of(Heading("Every curve"), replace(curves_chart(), essential=False))
    assert as_text([page]) == as_text([page_of()])


def test_the_terminal_path_loads_no_heavy_library(pytestconfig):
    code = (
        "import sys; from tests.render.pages import page_saying;"
        "from shiftaudit.render import formats, terminal; terminal.as_text([page_saying('a')]);"
        "print(*{'rich', 'jinja2', 'numpy'} & sys.modules.keys())"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)
    assert loaded.strip() == b""
