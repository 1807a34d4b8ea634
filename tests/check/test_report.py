import json
from pathlib import Path

import pytest

import shiftaudit


@pytest.fixture
def saved(cli, write_predictions):
    write_predictions(A=0.9, B=0.6)
    cli("groups", "preds.csv", "--by", "device", "--fail-under", 0.8, "-o", "a.json")
    cli("groups", "preds.csv", "--by", "site", "--fail-under", 0.5, "-o", "b.json")
    Path("preds.csv").unlink()


def test_saved_reports_make_one_page_with_the_failure_first(cli, saved):
    run = cli("report", "b.json", "a.json", "-o", "page.html")
    html = Path("page.html").read_text(encoding="utf-8")
    assert run.code == 0
    assert "1 audit failed (a.json), 1 passed." in html
    assert html.index("<span>groups: a.json") < html.index("<span>groups: b.json")


def test_it_gates_only_when_asked(cli, saved):
    assert cli("report", "a.json").code == 0
    assert cli("report", "a.json", "b.json", "--gate").code == 1
    assert cli("report", "b.json", "--gate").code == 0


def test_combined_reports_combine_again(cli, saved):
    cli("report", "a.json", "b.json", "-o", "both.json")
    reports = cli("report", "both.json", "a.json", "--json").json["result"]["reports"]
    assert [report["settings"]["name"] for report in reports] == ["a.json", "b.json", "a.json"]


def test_python_opens_paths_reports_and_dictionaries(saved):
    first = shiftaudit.report("a.json")
    assert first.result.worst["accuracy"].key == {"device": "B"}
    assert first.to_dict() == json.loads(Path("a.json").read_text())
    assert len(shiftaudit.report([first, first.to_dict(), Path("b.json")]).result.reports) == 3
    assert "device=B" in first._repr_html_()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"schema": 2, "version": "9.0", "result": 1}, "schema 2 (from shiftaudit 9.0)"),
        ({"command": "divine"}, "not the report of a command"),
        ({"result": {}}, "damaged"),
        ({"command": "check", "result": {"reports": [{"schema": 1}]}}, "damaged"),
    ],
)
def test_a_report_that_cannot_be_read_is_refused_by_name(cli, saved, change, message):
    Path("a.json").write_text(json.dumps(json.loads(Path("a.json").read_text()) | change))
    run = cli("report", "b.json", "a.json", "-o", "page.html")
    assert (run.code, "a.json" in run.err, message in run.err) == (2, True, True), run.err
    assert not Path("page.html").exists()


def test_a_report_whose_parts_disagree_is_refused(cli, saved):
    report = json.loads(Path("a.json").read_text())
    report["result"]["primary"] = "auc"
    Path("a.json").write_text(json.dumps(report))
    run = cli("report", "a.json")
    assert (run.code, "a.json is damaged" in run.err) == (2, True)


@pytest.mark.parametrize("arguments", [[], ["lost.json"], ["a.json", "-o", "a.json"]])
def test_misuse_is_exit_2(cli, saved, arguments):
    assert cli("report", *arguments).code == 2


def test_awkward_group_names_reach_every_format_as_text(cli):
    names = ["<script>", "[red]", "a|b", "=1+1", "\x1b[2J", "two\nlines"]
    Path("preds.csv").write_text(
        "g,y,pred\n" + "".join(f'"{name}",1,0\n"z",0,0\n' for name in names)
    )
    run = cli(
        "groups", "preds.csv", "--by", "g", *(f"-oa.{e}" for e in ("html", "md", "csv", "json"))
    )
    text = {path.suffix: path.read_text(encoding="utf-8") for path in Path().glob("a.*")}
    assert all(shown in run.out for shown in [*names[:4], r"\x1b[2J", r"two\nlines"])
    assert text[".html"].count("<script>") == 1
    assert r"| a\|b |" in text[".md"].replace("⚠️ ", "")
    assert ",'=1+1," in text[".csv"]
    keys = {group["key"]["g"] for group in json.loads(text[".json"])["result"]["groups"]}
    assert keys == {*names, "z"}
