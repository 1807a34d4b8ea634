"""Defaults from a config."""

from pathlib import Path

import pytest

import shiftaudit
from tests.groups.helpers import with_accuracies

SETTINGS = 'data = "t.csv"\n[{}groups]\nby = "g"\nfail-under = 0.8\n'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("shiftaudit.toml", SETTINGS.format("")),
        ("pyproject.toml", "[tool.shiftaudit]\n" + SETTINGS.format("tool.shiftaudit.")),
    ],
)
def test_the_config_gives_defaults_and_options_override_them(cli, name, text):
    with_accuracies(a=0.7)
    Path(name).write_text(text)
    assert cli("groups").code == 1
    assert cli("groups", "--fail-under", 0.6).code == 0
    assert not shiftaudit.groups().passed
    assert shiftaudit.groups("t.csv", by="g").gates == []


def test_paths_are_taken_from_the_configs_folder(cli):
    Path("audit").mkdir()
    with_accuracies("audit/t.csv", a=0.7)
    Path("audit/ci.toml").write_text(SETTINGS.format("") + 'output = "r.json"')
    assert cli("groups", "--config", "audit/ci.toml").code == 1
    assert Path("audit/r.json").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[groups]\nfail_undr = 0.8", "Did you mean 'fail_under'?"),
        ("[grups]\nby = 'g'", "Did you mean 'groups'?"),
        ("[logo]\nnonsense = 1", "'nonsense'"),
        ("[groups]\nfail_under = 'high'", "takes a number"),
        ("[groups]\nbeyond_noise = 'no'", "true or false"),
        ("[groups\n", "not valid TOML"),
    ],
)
def test_a_faulty_config_is_named(cli, text, message):
    Path("shiftaudit.toml").write_text(text)
    run = cli("groups", with_accuracies(a=0.7), "--by", "g")
    assert run.code == 2
    assert "shiftaudit.toml" in run.err
    assert message in run.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[groups]\nby = 'g'\nfail-under = 0.8\nfail_under = 0.1", "Keep one"),
        ("fail_under = 0.8\n[tool.shiftaudit.groups]\nby = 'g'", "unknown key, 'tool'"),
        ("tool = 5", "unknown key, 'tool'"),
        ("fail_under = 0.8\n[shift]\nsplit = 'g'", "none of its audits has such a gate"),
        ("[groups.devices]\nby = 'g'", "write [[groups]]"),
    ],
)
def test_no_gate_in_a_config_is_passed_over(cli, text, message):
    Path("shiftaudit.toml").write_text(text)
    run = cli("check", with_accuracies(a=0.7))
    assert run.code == 2
    assert message in run.err


def test_a_ceiling_on_the_command_line_replaces_the_configs_floor(cli):
    with_accuracies(a=0.7)
    Path("shiftaudit.toml").write_text(SETTINGS.format(""))
    run = cli("groups", "--metric", "fnr", "--fail-over", 0.5, "--json")
    assert [(gate["name"], gate["passed"]) for gate in run.json["gates"]] == [("fail-over", True)]


def test_a_path_may_start_from_the_home_folder(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    shiftaudit.groups(with_accuracies(a=0.9), by="g", output="~/main.json")
    Path("shiftaudit.toml").write_text("baseline = '~/main.json'\nbaseline_optional = true")
    assert cli("groups", with_accuracies(a=0.7), "--by", "g").code == 1
