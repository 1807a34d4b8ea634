"""What a newcomer types first is answered with what to type."""

import re

import pytest

import shiftaudit
from shiftaudit.api.registry import COMMANDS, load_command
from shiftaudit.options.guesses import _INSTEAD, instead_of


@pytest.mark.parametrize(
    ("command", "guess", "advice"),
    [
        ("logo", "--by", "--target"),
        ("groups", "--target", "--label"),
        ("groups", "--format", "-o FILE"),
        ("compare", "--baseline", "--against"),
        ("shift", "--by", "ood --by"),
        ("drift", "--fail-on-shift", "--fail-on inputs"),
        ("ood", "--fail-under", "--fail-over"),
        ("groups", "--fail-undr", "--fail-under"),
    ],
)
def test_a_guessed_option_is_answered(cli, command, guess, advice):
    done = cli(command, "t.csv", guess, "x")
    assert done.code == 2
    assert advice in done.text.partition("Error:")[2]


def test_python_gets_the_same_answer():
    with pytest.raises(shiftaudit.InputError, match="the truth is --label"):
        shiftaudit.groups("t.csv", y_true="income")


@pytest.mark.parametrize("command", COMMANDS)
def test_advice_names_only_options_that_the_command_has(command):
    declared = load_command(command).options.declared()
    flags = {option.flag for option in declared.values()}
    for guess in _INSTEAD.keys() - declared.keys():
        advice = re.sub("`.*`", "", instead_of(guess, declared))
        assert set(re.findall(r"--[\w-]+", advice)) <= flags, guess


def test_a_second_value_without_its_option_is_explained(cli, sample_data):
    done = cli("groups", sample_data / "preds.parquet", "--by", "device", "temperature")
    assert done.code == 2
    assert "repeat the option" in done.text


def test_files_that_were_written_and_a_failure_that_exits_0_are_said(cli, sample_data):
    table = sample_data / "preds.parquet"
    made = cli("groups", table, "--by", "device", "--fail-under", 0.9, "-o", "a.json", "-o", "a.md")
    assert made.err == "Wrote a.json, a.md.\n"
    assert "add --gate" in cli("report", "a.json").err
    assert not cli("report", "a.json", "--gate").err


def test_a_report_gives_the_text_that_it_would_save(sample_data, tmp_path):
    report = shiftaudit.groups(
        sample_data / "preds.parquet", by="device", output=["a.md", "a.html"]
    )
    assert report.to_markdown() == (tmp_path / "a.md").read_text(encoding="utf-8")
    assert report.to_html() == (tmp_path / "a.html").read_text(encoding="utf-8")
