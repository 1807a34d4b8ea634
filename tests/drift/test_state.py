"""Runs that share a state agree with one pass, however the rows are fed."""

import json
import os
import shutil
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest

from shiftaudit import InputError
from shiftaudit.audits.drift.state import locked
from tests.drift.helpers import drift, inputs, stream, with_faults

STATE = Path("drift.state")
FIXTURES = Path(__file__).parent / "fixtures"


def timed():
    frame = with_faults(stream(batches=26, rows=96))
    return frame.assign(at=pd.date_range("2024-03-01", periods=len(frame), freq="15min"))


def fed(parts, **options):
    return [drift(part, state=STATE, **options) for part in parts][-1]


def assert_same(first, second):
    first, second = (pd.json_normalize(report["result"]["batches"]) for report in (first, second))
    pd.testing.assert_frame_equal(first, second)


WAYS = [
    {"batch": "lot", "exclude": "at", "by": "site"},
    {"time": "at", "every": "1d", "exclude": "lot"},
    {"batch_size": 70, "exclude": "lot,at"},
    {"batch": "lot", "model": "linear", "monitor": "bonferroni"},
]


@pytest.mark.parametrize("options", WAYS)
def test_runs_that_split_batches_anywhere_agree_with_one_pass(options):
    frame = timed()
    cuts = [0, 130, 960, 1001, 1003, 1920, 2100, len(frame)]
    whole, parts = drift(frame, **options), fed((frame[a:b] for a, b in pairwise(cuts)), **options)
    assert whole["result"]["first_alarm"] is not None
    assert_same(parts, whole)
    assert parts["result"]["first_alarm"] == whole["result"]["first_alarm"]


@pytest.mark.parametrize("options", WAYS[:3])
def test_feeding_rows_again_changes_nothing(options):
    frame = timed()
    parts = [frame[:1500], frame[1500:2030], frame[2030:]]
    result, content = fed(parts, **options)["result"], STATE.read_bytes()
    for again in (*parts, frame):
        report = drift(again, state=STATE, **options)
        assert (report["result"], STATE.read_bytes()) == (result, content)
        assert report["inputs"][0]["left_out"] == {"already in the state": len(again)}


@pytest.mark.parametrize("options", WAYS[:3])
def test_a_growing_file_can_be_fed_whole(options):
    frame = timed()
    assert_same(fed([frame[:500], frame[:1500], frame], **options), drift(frame, **options))


def test_exports_that_overlap_in_time_count_each_row_once():
    frame, options = (
        timed(),
        {"time": "at", "every": "2d", "exclude": "lot", "reference_batches": 4},
    )
    assert_same(fed([frame[:1500], frame[1450:]], **options), drift(frame, **options))


def test_labels_that_arrive_later_are_scored():
    frame = with_faults(stream())
    unlabelled = frame[1500:].drop(columns="y_true")
    assert fed([frame[:1500], unlabelled])["result"]["first_performance_alarm"] is None
    assert_same(fed([frame[2200:], frame[1500:2200], unlabelled]), drift(frame))


def test_csv_runs_with_a_reference_table_agree_with_one_pass(cli):
    frame = with_faults(stream())
    stream(batches=10, seed=1).drop(columns="lot").to_parquet("reference.parquet")
    for name, rows in {"a": frame[:1250], "b": frame[1250:], "all": frame}.items():
        rows.to_csv(f"{name}.csv", index=False, sep=";", decimal=",")
    options = "--batch", "lot", "--json", "--fail-on", "inputs"
    reference = "--reference", "reference.parquet"
    assert cli("drift", "a.csv", *options, *reference, "--state", STATE).code == 0
    later = cli("drift", "b.csv", *options, "--state", STATE)
    assert later.code == 1
    assert_same(later.json, cli("drift", "all.csv", *options, *reference).json)
    assert cli("drift", "b.csv", *options, *reference, "--state", STATE).code == 1
    assert (
        "not the reference"
        in cli("drift", "b.csv", *options, "--reference", "a.csv", "--state", STATE).text
    )


def test_a_gate_fails_while_the_reference_is_still_being_collected():
    report = drift(inputs(batches=4), state=STATE, fail_on="inputs")
    assert (report["passed"], report["result"]["reference"]["awaited"]) == (False, 7)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (inputs(seed=1), {}, "already seen batch '0', with other rows"),
        (inputs().assign(lot=-1), {}, "before the end of the state's reference"),
        (inputs().drop(columns="x"), {}, "lacks 'x'"),
        (inputs(), {"reference_batches": 5}, "made with no --reference-batches"),
    ],
)
def test_a_run_that_does_not_fit_is_refused_and_changes_nothing(frame, options, message):
    fed([inputs()])
    content = STATE.read_bytes()
    with pytest.raises(InputError, match=message):
        drift(frame, state=STATE, **options)
    assert STATE.read_bytes() == content


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: '{"schema": 1}', "not a drift state"),
        (lambda text: text.replace('"version":1', '"version":2,"batches":7'), "of version 2"),
        (lambda text: json.dumps(json.loads(text) | {"last_rows": "AAAAAAAB"}), "damaged"),
    ],
)
def test_a_damaged_or_newer_state_is_refused_and_kept(damage, message):
    fed([inputs()])
    STATE.write_text(content := damage(STATE.read_text()))
    with pytest.raises(InputError, match=message):
        fed([inputs()])
    assert STATE.read_text() == content


def test_a_second_run_at_the_same_time_is_refused(cli):
    inputs().to_csv("log.csv", index=False)
    with locked(str(STATE)):
        run = cli("drift", "log.csv", "--batch", "lot", "--state", STATE)
    assert (run.code, STATE.exists()) == (2, False)
    assert "Another run" in run.text


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_run_killed_while_writing_leaves_the_old_state_usable():
    frame = with_faults(stream())
    fed([frame[:1500]])
    content = STATE.read_bytes()
    frame[1500:].to_parquet("later.parquet")
    script = (
        "import os, shiftaudit; os.fsync = lambda _: os.kill(os.getpid(), 9);"
        f"shiftaudit.drift('later.parquet', batch='lot', state='{STATE}')"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == -9
    assert STATE.read_bytes() == content
    assert_same(fed(["later.parquet"]), drift(frame))


def test_a_state_of_version_1_goes_on_as_one_pass_would():
    """The state was fed the table's first 250 rows with these options, and must never be remade."""
    shutil.copy(FIXTURES / "version-1.state", STATE)
    frame, options = pd.read_csv(FIXTURES / "version-1.csv"), {"by": "site", "reference_batches": 3}
    whole = drift(frame, **options)
    assert whole["result"]["first_alarm"] is not None
    assert_same(fed([frame[250:]], **options), whole)


def test_late_labels_in_the_reference_do_not_change_a_fitted_model():
    frame = stream().drop(columns="y_pred")
    early = fed([frame.assign(y_true=frame.y_true.where(frame.lot != 3))], model="linear")
    assert fed([frame], model="linear")["result"] == early["result"]


def test_a_grown_file_may_have_its_new_rows_first():
    table = stream(batches=15)
    drift(table[:1_450], state="state")
    assert drift(table[::-1], state="state")["result"]["batches"][-1]["rows"] == 100


def test_a_run_whose_rows_are_all_too_late_does_not_pass():
    table, cut = stream(batches=15), {"time": "lot", "every": 1, "state": "state"}
    drift(table, **cut)
    with pytest.raises(InputError, match="None of these rows can be watched"):
        drift(table[table.lot == 12].assign(x=99.0), fail_on="inputs", **cut)


@pytest.mark.parametrize("options", WAYS[:2])
def test_a_late_row_does_not_keep_a_closed_batch_from_its_labels(options):
    frame = timed()
    late = frame.index.isin([1950, 2100, 2101, 2207])
    early = frame[~late].assign(y_true=frame.y_true.where(frame.lot < 20))
    report = fed([early, frame], **options)
    assert report["result"]["first_performance_alarm"] is not None or "by" not in options
    assert_same(report, drift(frame, **options))
    assert report["inputs"][0]["left_out"] == {"already in the state": len(early)}
    content = STATE.read_bytes()
    assert_same(fed([frame, early], **options), report)
    assert STATE.read_bytes() == content


def test_a_late_row_does_not_keep_the_reference_from_its_labels():
    frame = timed()
    early = frame.drop(index=300).assign(y_true=frame.y_true.where(frame.lot != 3))
    report = fed([early, frame], **WAYS[1])
    assert report["result"]["reference"]["n"] == 959
    assert report["inputs"][0]["left_out"]["in a batch that the state has closed"] == 1


def test_more_rows_that_are_not_the_batch_again_do_not_replace_it():
    frame = timed()
    first = fed([frame.drop(index=1950)], **WAYS[1])
    other = frame.assign(x=frame.x.mask(frame.lot == 20, 25.0))
    assert_same(fed([other], **WAYS[1]), first)


def test_other_rows_cannot_pass_for_a_batch_whose_rows_are_much_alike():
    log = stream(batches=15)[["lot", "y_true", "y_pred"]]
    drift(log, state=STATE)
    others = stream(batches=15, rows=110, seed=1)[log.columns]
    with pytest.raises(InputError, match="already seen batch '12'"):
        drift(others[others.lot == 12], state=STATE)


def test_a_grown_file_of_rows_that_are_much_alike_counts_each_once():
    log = stream(batches=15)[["lot", "y_true", "y_pred"]].assign(device=["a", "b"] * 750)
    report = fed([part.sort_values("device", kind="stable") for part in (log[:1450], log)])
    assert report["result"]["batches"][-1]["rows"] == 100
