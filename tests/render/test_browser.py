"""The HTML report in a real browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import shiftaudit
from shiftaudit.api.registry import COMMANDS
from shiftaudit.render.formats import notebook_html, render
from shiftaudit.views.blocks import Cell, Row, Table
from tests.check.examples import STORED
from tests.render.pages import AWKWARD, curves_chart, groups_chart, page_of, page_saying

pytestmark = pytest.mark.xdist_group("browser")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            pytest.skip("Chromium is not installed; `playwright install chromium` fetches it.")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML from a file. Any console message, dialog or other request fails the test."""
    tab = browser.new_page()
    file, trouble = tmp_path / "report.html", []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda happening: trouble.append(happening))
    tab.on("request", lambda request: request.url == file.as_uri() or trouble.append(request.url))

    def visit(html):
        file.write_bytes(html)
        tab.goto(file.as_uri())
        return tab

    yield visit
    tab.close()
    assert trouble == []


def first_column(tab):
    return tab.locator("tbody tr:visible td:first-child").all_inner_texts()


def test_a_table_sorts_by_value_with_undefined_last(visit):
    rows = [
        Row(["d10", Cell("1,200", 1200), Cell("p < 0.001", 1e-9)]),
        Row(["d2", Cell("n/a"), Cell("p = 0.2", 0.2)]),
        Row(["d1", Cell("95", 95), Cell("p < 0.001", 1e-5)]),
        Row(["d3", Cell("-4", -4), Cell("p = 0.03", 0.03)]),
    ]
    tab = visit(render([page_of(Table(columns=["device", "rows", "p"], rows=rows))], ".html"))
    for column, order in [
        ("rows", "d3 d1 d10 d2"),
        ("rows", "d10 d1 d3 d2"),
        ("p", "d10 d1 d3 d2"),
        ("device", "d1 d2 d3 d10"),
    ]:
        tab.locator("th button", has_text=column).press("Enter")
        assert first_column(tab) == order.split()


def test_a_thousand_groups_fold_sort_and_unfold(visit):
    tab = visit(render([page_of(groups_chart([f"d{i}" for i in range(1_000)]))], ".html"))
    assert first_column(tab) == [f"d{i}" for i in range(25)]
    tab.locator("th", has_text="rows").click()
    assert first_column(tab)[0] == "d999"
    tab.get_by_text("Show all 1,000 rows").click()
    assert tab.locator("tbody tr:visible").count() == 1_000


def test_a_dot_stands_under_its_tick_and_bars_and_curves_have_tooltips(visit):
    tab = visit(render([page_of(groups_chart(["a", "b"]), curves_chart())], ".html"))
    dot = tab.locator("td.b circle").first.bounding_box()
    tick = tab.locator("th.b text", has_text="0.7").bounding_box()
    assert dot["x"] + dot["width"] / 2 == pytest.approx(tick["x"] + tick["width"] / 2, abs=1.5)
    tab.locator("td.b").first.hover()
    assert tab.locator(".tip").inner_text() == "0.700 (0.660 to 0.740)"
    tab.locator(".c0 circle").last.hover()
    assert tab.locator(".tip").inner_text() == "overall, at 5: 0.615 (0.585 to 0.645)"


def test_awkward_names_are_shown_and_the_page_fits_a_phone(visit):
    tab = visit(render([page_saying(name) for name in [*AWKWARD, "x" * 200]], ".html"))
    assert tab.locator(".headline").all_inner_texts()[:-1] == list(AWKWARD.values())
    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 375


def test_the_page_follows_a_dark_theme_but_prints_on_white(visit):
    tab = visit(render([page_of()], ".html"))
    paper = "getComputedStyle(document.querySelector('.shiftaudit')).backgroundColor"
    assert tab.evaluate(paper) == "rgb(255, 255, 255)"
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(paper) == "rgb(20, 23, 28)"
    tab.emulate_media(media="print")
    assert tab.evaluate(paper) == "rgb(255, 255, 255)"


def test_two_notebook_outputs_each_sort_once_and_leave_the_notebook_alone(visit):
    output = notebook_html([page_of(groups_chart(["b", "a"]))])
    tab = visit(f"<meta charset=utf-8><h1 id=own>Mine</h1>{output}{output}".encode())
    tab.locator("th", has_text="device").first.click()
    assert first_column(tab) == ["a", "b", "b", "a"]
    assert tab.evaluate("getComputedStyle(own).fontSize") == "32px"


def test_every_commands_page_opens_cleanly_and_fits_a_phone(visit):
    reports = [shiftaudit.report(path) for path in sorted(STORED.glob("*.json"))]
    pages = [page for report in reports for page in report.pages()]
    tab = visit(render(pages, ".html"))
    assert tab.locator(".headline:visible").count() == len(pages) >= len(COMMANDS)
    tab.set_viewport_size({"width": 375, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 375
