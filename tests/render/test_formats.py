import csv
import io
import random
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from shiftaudit.render.formats import notebook_html, render
from shiftaudit.render.terminal import as_text
from shiftaudit.results.record import Gate
from shiftaudit.views.blocks import Curve, CurveChart, Note, Point, Row, Table
from tests.render.pages import AWKWARD, groups_chart, page_of, page_saying

awkward = pytest.mark.parametrize(("name", "shown"), AWKWARD.items(), ids=range(len(AWKWARD)))


class Parsed(HTMLParser):
    """The tags of a document and its pieces of text."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes if name != "class"]))

    def handle_data(self, text):
        self.texts.append(text.replace("\u2060", ""))


def from_markdown(*pages):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return Parsed(parser.render(render(pages, ".md").decode()))


def csv_rows(*pages):
    return list(csv.DictReader(io.StringIO(render(pages, ".csv").decode("utf-8-sig"))))


@awkward
def test_users_text_stays_text_in_the_terminal(name, shown):
    text = as_text([page_saying(name)])
    assert f"• {shown}\n" in text
    assert all(line.isprintable() for line in text.split("\n"))


@awkward
def test_users_text_stays_text_in_html(name, shown):
    found = Parsed(render([page_saying(name)], ".html").decode())
    harmless = Parsed(render([page_saying("x" * len(name))], ".html").decode())
    assert found.tags == harmless.tags
    assert shown in found.texts


@awkward
def test_users_text_stays_text_in_markdown(name, shown):
    found, harmless = from_markdown(page_saying(name)), from_markdown(page_saying("x"))
    assert found.tags == harmless.tags
    assert found.texts.count(shown) == harmless.texts.count("x")


def test_any_punctuation_survives_markdown():
    def page(text):
        return page_of(Note(text), Table(columns=["a", "b"], rows=[Row([text, text])]))

    rng = random.Random(0)
    for _ in range(150):
        name = "".join(rng.choices("\\`*_{}[]()<>#+-.!|~&:@$=1a \"'", k=rng.randint(1, 6))).strip()
        assert not name or from_markdown(page(name)).texts.count(name) == 3, name


def test_markdown_mentions_nobody_and_links_nowhere():
    text = render([page_of(Note("@team #12 https://example.org :smile:"))], ".md").decode()
    assert not any(live in text for live in ("@team", "#12", "://", ":smile:"))


@awkward
def test_users_text_stays_text_in_junit(name, shown):
    case = ElementTree.fromstring(render([page_saying(name)], ".xml")).find(".//testcase")
    assert case.get("name") == case.get("classname") == case[0].get("message") == shown


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1+1", "@SUM(A1)", " =1", "\t=1", "a;=1+1"])
@pytest.mark.parametrize("separator", ",;")
def test_no_csv_cell_opens_as_a_formula(name, separator):
    text = render([page_saying(name)], ".csv").decode()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] in ([], ["-1.5"])
    assert name.strip()[-2:] in text


def test_csv_keeps_numbers_negative_groups_and_korean_as_they_are():
    rows = [
        {"group": "-10", "value": -0.1 - 0.2},
        {"group": "서울, 1", "value": None, "alarm": True},
    ]
    assert csv_rows(page_of(tidy=lambda: rows)) == [
        {"group": "-10", "value": "-0.30000000000000004", "alarm": ""},
        {"group": "서울, 1", "value": "", "alarm": "true"},
    ]


def test_junit_has_a_case_for_each_gate_and_tells_errors_from_failures():
    pages = [
        page_of(overview=True, gates=[]),
        page_of(title="gated"),
        page_of(title="broken", verdict="error", gates=[], headline="No such file."),
        page_of(title="ungated", verdict="none", gates=[]),
    ]
    root = ElementTree.fromstring(render(pages, ".xml"))
    assert [(c.get("classname"), c.get("name"), c[0].tag) for c in root.iter("testcase")] == [
        ("gated", "max-gap", "system-out"),
        ("gated", "fail-under", "failure"),
        ("broken", "run", "error"),
        ("ungated", "no gate", "skipped"),
    ]
    assert [root.get(count) for count in ("tests", "failures", "errors", "skipped")] == list("4111")


def test_markdown_of_many_large_audits_fits_a_comment_and_keeps_the_failure():
    chart = groups_chart([f"{'long name ' * 20}{i}" for i in range(100)])
    passing = [page_of(chart, verdict="pass", gates=[])] * 60
    failing = page_of(chart, gates=[Gate(name="max-drop", passed=False, reason="Z fell.")])
    text = render([*passing, failing], ".md").decode()
    assert len(text) < 65_536
    assert "Z fell." in text
    assert "and 85 more groups" in text.partition("Z fell.")[2]
    assert "Cut to fit" in text


def test_a_page_of_100_000_groups_is_small_and_counts_the_rest():
    chart = groups_chart([f"device {i}" for i in range(1_000)])
    html = render([page_of(replace(chart, table=replace(chart.table, more=99_000)))], ".html")
    assert len(html) < 300_000
    assert b"and 99,000 more groups" in html


def test_a_long_timeline_is_thinned_without_losing_a_spike():
    points = [Point(x=i, y=77.0 if i == 12_345 else i % 7) for i in range(20_000)]
    chart = CurveChart(title="t", x_axis="x", y_axis="y", curves=[Curve("a", points)])
    html = render([page_of(chart)], ".html")
    assert len(html) < 100_000
    assert b"at 12345: 77" in html


def test_a_notebook_shows_the_same_view_as_the_file():
    pages = [page_saying("a")]
    assert notebook_html(pages) in render(pages, ".html").decode()
    assert "<body" not in notebook_html(pages)
