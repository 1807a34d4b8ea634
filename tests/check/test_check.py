import csv
import json
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from pyarrow import csv as arrow_csv

import shiftaudit
from shiftaudit.api.commands import groups

TWO_AUDITS = """
data = "preds.csv"

[[groups]]
name = "devices"
by = "device"
baseline = "baselines/devices.json"
max_group_drop = 0.02
max_drop = 0.02

[[groups]]
by = "site"
fail_under = 0.5
"""
BASELINE = Path("baselines/devices.json")


@pytest.fixture
def accepted(cli, write_config, write_predictions):
    """A project whose baseline has been saved."""
    write_config(TWO_AUDITS)
    write_predictions(A=0.9, B=0.95, C=0.8)
    assert cli("check", "--update-baselines").code == 0
    return BASELINE.read_bytes()


def changes_of(run):
    (update,) = run.json["result"]["baselines"]
    return [(c["scored"], c["status"], c["before"], c["now"]) for c in update["changes"]]


def test_the_whole_story(cli, write_config, write_predictions):
    write_config(TWO_AUDITS)
    write_predictions(A=0.9, B=0.95, C=0.8)
    first = cli("check")
    assert first.code == 2
    assert "check --update-baselines" in first.err
    assert not BASELINE.exists()

    assert "1 baseline created" in cli("check", "--update-baselines").text
    saved = BASELINE.read_bytes()
    assert cli("check").code == 0

    # B stays above C, so the worst group alone would not show it.
    write_predictions(A=0.9, B=0.82, C=0.8)
    broken = cli("check")
    assert broken.code == 1
    assert broken.out.startswith("FAIL")
    assert "device=B went from accuracy 0.950 to 0.820" in " ".join(broken.out.split()[:40])
    assert BASELINE.read_bytes() == saved

    update = cli("check", "--update-baselines", "--json")
    assert update.code == 0
    assert changes_of(update)[0] == ("device=B", "changed", 0.95, 0.82)
    assert [scored for scored, *_ in changes_of(update)] == ["device=B", "all rows"]
    assert cli("check").code == 0


def test_a_new_device_is_named_and_held_to_the_worst(cli, accepted, write_predictions):
    write_predictions(A=0.9, B=0.95, C=0.8, D=0.85)
    run = cli("check")
    assert (run.code, "New, and held to the worst" in run.text) == (0, True)
    write_predictions(A=0.9, B=0.95, C=0.8, D=0.6)
    assert cli("check").code == 1
    assert changes_of(cli("check", "--update-baselines", "--json"))[0] == (
        "device=D",
        "new",
        None,
        0.6,
    )


def test_a_retired_device_fails_until_it_is_accepted(cli, accepted, write_predictions):
    write_predictions(A=0.9, B=0.95)
    run = cli("check")
    assert (run.code, "missing from this run: device=C" in run.text) == (1, True)
    assert "device=C accuracy 0.800 gone" in cli("check", "--update-baselines").text
    assert cli("check").code == 0


def test_updating_twice_leaves_the_file_alone(cli, accepted):
    written = BASELINE.stat().st_mtime_ns
    assert "1 baseline unchanged" in cli("check", "--update-baselines").text
    assert BASELINE.stat().st_mtime_ns == written


def test_updating_does_not_excuse_a_floor(cli, accepted, write_predictions):
    write_predictions(A=0.2, B=0.2, C=0.2)
    run = cli("check", "--update-baselines", "--json")
    assert run.code == 1
    assert [gate["name"] for gate in run.json["gates"]] == ["groups by site / fail-under"]


def test_updating_follows_a_change_of_metric(cli, accepted, write_config):
    write_config(f'metric = "recall"\n{TWO_AUDITS}')
    assert cli("check").code == 2
    assert cli("check", "--update-baselines").code == 0
    assert cli("check").code == 0


@pytest.mark.parametrize("content", ['{"mine": 1}', '{"schema": 99, "command": "groups"}'])
def test_updating_never_replaces_a_file_that_it_cannot_read(cli, accepted, content):
    BASELINE.write_text(content)
    assert cli("check", "--update-baselines").code == 2
    assert BASELINE.read_text() == content


def test_an_audit_that_cannot_run_keeps_its_baseline(cli, accepted):
    Path("preds.csv").unlink()
    assert cli("check", "--update-baselines").code == 2
    assert BASELINE.read_bytes() == accepted


@pytest.mark.parametrize(
    ("config", "arguments"),
    [
        (TWO_AUDITS, ["-o", BASELINE]),
        (TWO_AUDITS, ["-o", BASELINE, "--only", "groups by site"]),
        (TWO_AUDITS.replace("max_drop = 0.02", 'max_drop = "x"'), ["-o", BASELINE]),
        (f'{TWO_AUDITS}output = "{BASELINE}"', []),
        (f'{TWO_AUDITS}baseline = "{BASELINE}"', ["--update-baselines"]),
    ],
)
def test_nothing_else_rewrites_a_baseline(cli, accepted, write_config, config, arguments):
    write_config(config)
    run = cli("check", *arguments)
    assert (run.code, str(BASELINE) in run.err) == (2, True)
    assert BASELINE.read_bytes() == accepted


@pytest.mark.parametrize("fault", ['by = "nowhere"', 'data = "lost.csv"', 'fail_under = "high"'])
def test_one_error_is_exit_2_and_hides_no_other_result(cli, write_config, write_predictions, fault):
    write_config(f'[[groups]]\nname = "faulty"\n{fault}\n[[groups]]\nby = "device"\nfail_under = 1')
    write_predictions(A=0.9)
    run = cli("check", *(f"-oout{kind}" for kind in (".json", ".xml", ".csv", ".md", ".html")))
    assert run.code == 2
    assert run.err.startswith("Error in faulty: ")
    assert "device=A has accuracy 0.900" in run.text
    report = json.loads(Path("out.json").read_text())
    assert not report["passed"]
    assert [len(report["result"][part]) for part in ("reports", "errors")] == [1, 1]
    suites = ElementTree.parse("out.xml").getroot()
    assert (suites.get("errors"), suites.get("failures")) == ("1", "1")
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert {row["audit"] for row in rows} == {"groups: faulty", "groups by device"}


def test_a_bug_in_one_audit_is_exit_3_and_hides_no_other_result(cli, accepted, monkeypatch):
    find = groups.COMMAND.find

    def faulty(options):
        return 1 / 0 if options.by == ("device",) else find(options)

    monkeypatch.setattr(groups, "COMMAND", replace(groups.COMMAND, find=faulty))
    run = cli("check", "--json")
    assert run.code == 3
    assert "ZeroDivisionError" in run.err
    assert len(run.json["result"]["reports"]) == 1


def test_each_audit_gives_what_its_own_command_gives(cli, accepted):
    alone = cli("groups", "preds.csv", "--by", "site", "--fail-under", 0.5, "--json").json
    alone["settings"]["name"] = "groups by site"
    assert cli("check", "--json").json["result"]["reports"][1] == alone


def test_a_table_is_parsed_no_more_for_five_audits_than_for_one(
    cli, write_config, write_predictions, monkeypatch
):
    write_predictions(A=0.9, B=0.8)
    parse, calls = arrow_csv.read_csv, []
    monkeypatch.setattr(arrow_csv, "read_csv", lambda *a, **k: calls.append(1) or parse(*a, **k))

    def parses(*columns):
        write_config('data = "preds.csv"\n' + "".join(f'[[groups]]\nby = "{c}"\n' for c in columns))
        calls.clear()
        assert cli("check").code == 0
        return len(calls)

    assert 0 < parses("device", "site", "device,site", "site", "device") <= parses("device,site")


def test_only_and_a_table_on_the_command_line(cli, accepted, write_predictions):
    write_predictions("other.csv", A=0.1, B=0.1, C=0.1)
    run = cli("check", "other.csv", "--only", "devices", "--seed", 7, "--json")
    (report,) = run.json["result"]["reports"]
    assert (run.code, report["inputs"][0]["name"]) == (1, "other.csv")
    assert report["settings"]["seed"] == 7
    assert "Did you mean 'devices'?" in cli("check", "--only", "device").err


def test_paths_are_relative_to_the_config_and_its_top_output_is_the_combined_report(
    cli, write_config, write_predictions
):
    Path("model").mkdir()
    write_predictions("model/preds.csv", A=0.9)
    write_config(f'output = "all.json"\n{TWO_AUDITS}output = "sites.json"', "model/audits.toml")
    assert cli("check", "--config", "model/audits.toml", "--update-baselines").code == 0
    saved = {path.name: json.loads(path.read_text()) for path in Path("model").rglob("*.json")}
    commands = {name: report["command"] for name, report in saved.items()}
    assert commands == {"all.json": "check", "sites.json": "groups", "devices.json": "groups"}


def test_named_files_follow_the_config_and_shares_stay_text(cli, write_config, write_predictions):
    Path("model").mkdir()
    write_predictions("model/old.csv", A=0.9, B=0.9)
    write_predictions("model/new.csv", A=0.9, B=0.5)
    write_config(
        'data = "old.csv"\nby = "device"\n[groups]\nmix = "A=1.5,B=1"\n'
        '[compare]\nwith = ["new=new.csv"]\npair_by_position = true\nmax_drop = 0.1',
        "model/audits.toml",
    )
    run = cli("check", "--config", "model/audits.toml")
    assert (run.code, run.err) == (1, "")


@pytest.mark.parametrize(
    ("config", "arguments", "message"),
    [
        (None, [], "There is no config here"),
        ('data = "a.csv"', [], "lists no audit"),
        ("[groups]\nfail_undr = 1", [], "Did you mean 'fail_under'?"),
        ("[grups]", [], "Did you mean 'groups'?"),
        ('[[groups]]\nname = "a"\n[[groups]]\nname = "a"', [], "to more than one audit"),
        ("[groups]", ["--update-baselines"], "nothing to update"),
        ("[check]\nupdate_baselines = true\n[groups]", [], "only on the command line"),
        ('[groups]\ndata = "a.csv"', ["b.csv"], "would not be read"),
        ("[groups]", ["shiftaudit.toml"], "--config"),
    ],
)
def test_a_config_that_cannot_be_followed_is_refused(cli, write_config, config, arguments, message):
    if config:
        write_config(config)
    run = cli("check", *arguments)
    assert (run.code, message in run.err) == (2, True), run.err


def test_a_check_without_gates_does_not_say_pass(cli, write_config, write_predictions):
    write_config('[groups]\nby = "device"')
    write_predictions(A=0.1)
    run = cli("check")
    assert (run.code, "PASS" in run.out, "No gate was checked" in run.out) == (0, False, True)


def test_the_job_summary_is_appended_to_and_cannot_change_the_verdict(cli, accepted, monkeypatch):
    summary = Path("summary.md")
    summary.write_text("An earlier step.")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    assert cli("check", "--json").json["passed"]
    assert summary.read_text(encoding="utf-8").startswith("An earlier step.\n## ✅ PASS")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "no/such/folder.md")
    run = cli("check")
    assert (run.code, "job summary" in run.err) == (0, True)


def test_in_python_one_call_asserts_the_gates(accepted):
    shiftaudit.check().assert_passed()
    frame = pd.read_csv("preds.csv")
    frame.loc[frame.device == "A", "y_pred"] = 0
    with pytest.raises(AssertionError, match=r"^devices / max-drop: .*0\.500 \(device=A\)"):
        shiftaudit.check(frame).assert_passed()
    with pytest.raises(AssertionError, match="No gate was set"):
        shiftaudit.groups(frame, by="device").assert_passed()


def test_in_python_an_error_carries_the_other_results(accepted):
    BASELINE.unlink()
    with pytest.raises(shiftaudit.InputError, match="devices: The baseline") as raised:
        shiftaudit.check()
    assert "groups by site" in set(raised.value.report.to_frame().audit)
