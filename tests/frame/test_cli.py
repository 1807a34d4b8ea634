"""The command line as a whole: exit codes, outputs, help and start-up."""

import inspect
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import shiftaudit
from shiftaudit.api.registry import AUDITS, COMMANDS, load_command
from shiftaudit.options.drift import DriftOptions
from tests.groups.helpers import with_accuracies

PROGRAM = [sys.executable, "-m", "shiftaudit"]


def test_exit_codes(cli, monkeypatch):
    groups = ["groups", with_accuracies(a=0.7, b=0.9), "--by"]
    assert cli(*groups, "g", "--fail-under", 0.7).code == 0
    assert cli(*groups, "g", "--fail-under", 0.8).code == 1
    assert cli(*groups, "g", "--fail-under", "high").code == 2
    assert cli(*groups, "g", "--fail-under", 0.8, "--fail-under", 0.7).code == 2
    refused = cli(*groups, "gg")
    assert (refused.code, refused.out) == (2, "")
    assert "Did you mean 'g'?" in refused.err
    monkeypatch.setattr("shiftaudit.audits.groups.find_edges", None)
    assert cli(*groups, "g").code == 3


def test_the_verdict_comes_first_and_everything_fits_80_columns(cli, sample_data):
    lines = cli("groups", sample_data / "preds.parquet", "--by", "device", "--fail-under", 0.8)
    lines = lines.out.splitlines()
    assert lines[0].startswith("FAIL")
    assert "device=D" in lines[1]
    assert max(map(len, lines)) <= 80


def test_a_failed_gate_still_writes_the_report_that_json_prints(cli):
    path = with_accuracies(a=0.7)
    run = cli("groups", path, "--by", "g", "--fail-under", 0.8, "--json", "-o", "out/r.json")
    assert run.code == 1
    assert run.json == json.loads(Path("out/r.json").read_text())
    assert run.json == shiftaudit.groups(path, by="g", fail_under=0.8).to_dict()


@pytest.mark.parametrize("output", ["t.csv", "./link.csv", "report.txt", "."])
def test_an_output_that_would_do_harm_is_refused(cli, output):
    before = Path(with_accuracies(a=0.7)).read_bytes()
    Path("link.csv").symlink_to("t.csv")
    assert cli("groups", "t.csv", "--by", "g", "-o", output).code == 2
    assert Path("t.csv").read_bytes() == before


def test_the_one_fitting_table_is_found_and_named(cli):
    with_accuracies(a=0.7)
    assert "t.csv" in cli("groups", "--by", "g").text
    with_accuracies("u.csv", a=0.7)
    assert "'t.csv', 'u.csv'" in cli("groups", "--by", "g").err


def test_any_kind_of_table_and_any_jobs_give_one_result(sample_data):
    path = sample_data / "preds.parquet"
    frame = pd.read_parquet(path)
    tables = [frame, pa.table(frame), pl.read_parquet(path)]
    expected = shiftaudit.groups(path, by="temperature", jobs=1).result
    assert [shiftaudit.groups(table, by="temperature").result for table in tables] == [expected] * 3


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_an_example_and_every_option_is_documented(cli, name):
    shown = cli(name, "--help")
    assert shown.code == 0
    assert f"shiftaudit {name}" in shown.text.partition("Examples:")[2]
    docs = "".join(path.read_text() for path in (Path(__file__).parents[2] / "docs").glob("*.md"))
    flags = [o.flag for o in load_command(name).options.declared().values() if not o.positional]
    assert [flag for flag in flags if flag not in docs] == []


@pytest.mark.parametrize("name", AUDITS)
def test_python_takes_the_same_options(name):
    parameters = inspect.signature(getattr(shiftaudit, name)).parameters
    assert set(parameters) == set(load_command(name).options.declared())
    with pytest.raises(shiftaudit.InputError, match="Did you mean 'seed'"):
        getattr(shiftaudit, name)("t.csv", sead=1)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", ["numpy", "pyarrow", "pandas", "scipy", "sklearn"]),
        ("groups t.csv --by g", ["pandas", "scipy.stats", "sklearn"]),
        (
            "groups t.parquet --by g,y --weight pred --pred pred --cluster g",
            ["pandas", "scipy.stats", "sklearn"],
        ),
    ],
)
def test_start_up_loads_only_what_it_needs(arguments, unwanted):
    pd.read_csv(with_accuracies(a=0.7)).to_parquet("t.parquet")
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {line.rpartition("|")[2].strip() for line in log.splitlines()} & set(unwanted)


def test_version(cli):
    assert cli("--version").out == f"shiftaudit {shiftaudit.__version__}\n"


def test_shell_completion(cli):
    words = {"_SHIFTAUDIT_COMPLETE": "bash_complete", "COMP_WORDS": "shiftaudit groups --fail-u"}
    environment = os.environ | words | {"COMP_CWORD": "2"}
    assert subprocess.check_output(PROGRAM, env=environment, text=True).split() == [
        "plain,--fail-under"
    ]
    assert "_SHIFTAUDIT_COMPLETE" in cli("--show-completion", "zsh").out


@pytest.mark.parametrize(("limit", "code"), [("0.5", 0), ("0.8", 1)])
def test_a_closed_pipe_leaves_the_verdict_alone(limit, code):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*PROGRAM, "groups", with_accuracies(a=0.7), "--by", "g", "--fail-under", limit]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and resource limits")
def test_a_full_disk_is_one_message_and_leaves_the_old_file():
    import resource

    command = [*PROGRAM, "groups", with_accuracies(a=0.7), "--by", "g"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)

    Path("r.json").write_text("old")
    done = subprocess.run(
        [*command, "-o", "r.json"],
        capture_output=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
    )
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)
    assert Path("r.json").read_text() == "old"
    assert {path.name for path in Path().iterdir()} == {"t.csv", "r.json"}


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupt_leaves_no_traceback_and_no_file():
    with subprocess.Popen(
        [*PROGRAM, "groups", "-", "--by", "g", "-o", "r.json"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the write returns only once the program is reading.
        process.stdin.write(b"y,pred,g\n" + b"1,1,a\n" * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b"Interrupted.\n"
    assert process.returncode == 130
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("words", "reference"),
    [(["--reference", "a.csv"], ["a.csv"]), (["a.csv", "c.csv"], ["a.csv", "c.csv"])],
)
def test_the_second_table_may_be_given_by_name(cli, words, reference):
    for name in ("a.csv", "b.csv", "c.csv"):
        Path(name).write_text("x\n" + "".join(f"{row % 7}\n" for row in range(40)))
    inputs = cli("shift", *words, "--current", "b.csv", "--json").json["inputs"]
    assert [table["rows"] for table in inputs] == [40 * len(reference), 40]
    assert inputs[1]["name"] == "b.csv"


def test_choices_may_be_joined_by_commas():
    assert DriftOptions(fail_on="inputs, performance").fail_on == ("inputs", "performance")
