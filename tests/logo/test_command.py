import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import shiftaudit
from tests.logo.helpers import audit, cells, folds, tags, values


@pytest.fixture
def predictions():
    frame = cells()
    frame.assign(y_pred=2 * frame.x).to_csv("t.csv", index=False)


def test_it_runs_as_typed_at_the_repository_root(cli, sample_data, monkeypatch):
    monkeypatch.chdir(sample_data.parent)

    run = cli("logo", "--target", "temperature")

    assert run.code == 0
    assert "extrapolation" in run.text and "interpolation" in run.text


def test_the_tables_own_predictions_are_scored_as_groups_does_and_marked(cli, predictions):
    run = cli("logo", "--target", "temperature")

    assert "Not held out" in run.text and "--model linear" in run.text
    result = audit("t.csv")
    expected = shiftaudit.groups("t.csv", by="temperature").to_dict()["result"]
    assert result["worst"] == expected["worst"]
    assert folds(result)["0"]["in_distribution"] is None
    assert tags(result)["10"] == "interpolation"


@pytest.mark.parametrize(
    ("arguments", "code", "text"),
    [
        ("--fail-over 99", 2, "not held out"),
        ("--max-gap 0", 2, "--out-of-fold"),
        ("--out-of-fold --fail-over 99", 0, "on the word of --out-of-fold"),
        ("--out-of-fold --fail-over 1", 1, "temperature=45"),
        ("--features x --fail-over 99", 0, "random split"),
        ("--target device --model linear --fail-over 2", 1, "fail-over (temperature)"),
        ("--model linear --out-of-fold", 2, "this run refits"),
        ("--model linear --repeat-column device", 2, "this run refits"),
        ("--align", 2, "add --model linear"),
        ("--model none --fail-over 1", 2, "only makes the folds"),
        ("--model none", 0, "4 folds: 2 interpolation, 2 extrapolation"),
        ("--model math:sqrt", 2, "cannot be refitted"),
        ("--target y_true", 2, "goes in --label"),
        ("--target y_true --model linear", 2, "goes in --label"),
        ("--features x,y_true", 2, "is the label"),
    ],
)
def test_gates_and_refusals(cli, predictions, arguments, code, text):
    run = cli("logo", "--target", "temperature", *arguments.split())

    assert run.code == code
    assert text in run.text


def test_a_table_with_no_usual_label_is_told_of_label(cli):
    cells().rename(columns={"y_true": "capacity"}).to_csv("t.csv", index=False)

    run = cli("logo", "--target", "capacity")

    assert run.code == 2 and "--label" in run.text


def test_a_baseline_catches_a_fold_that_got_worse_and_must_be_comparable(cli, predictions):
    cells(offset=3).to_parquet("later.parquet")
    refit = ("--target", "device", "--model", "linear")
    cli("logo", "t.csv", *refit, "-o", "base.json")
    cli("logo", "t.csv", "--target", "device", "-o", "unheld.json")

    assert cli("logo", "t.csv", *refit, "--baseline", "base.json").code == 0
    worse = cli("logo", "later.parquet", *refit, "--baseline", "base.json", "--max-drop", "0.5")
    assert worse.code == 1 and "device=C" in worse.text
    assert cli("logo", "t.csv", *refit, "--baseline", "unheld.json").code == 2
    assert (
        cli("logo", "t.csv", *refit, "--target", "temperature", "--baseline", "base.json").code == 2
    )


def test_repeated_runs_give_a_mean_and_standard_error_per_domain_and_over_domains(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"domain": rng.choice(list("PACS"), 900, p=[0.1, 0.2, 0.3, 0.4])})
    frame = frame.assign(seed=np.arange(900) % 3, y_true=1, y_pred=(rng.random(900) < 0.8) * 1)
    frame.to_csv("t.csv", index=False)

    result = audit(frame, "domain", repeat_column="seed", out_of_fold=True, metric="accuracy")

    table = frame.pivot_table("y_pred", "seed", "domain")
    scores = [fold["metrics"]["accuracy"] for fold in folds(result).values()]
    assert [score["value"] for score in scores] == pytest.approx(table.mean().tolist())
    assert [score["se"] for score in scores] == pytest.approx(table.sem().tolist())
    assert result["over_folds"]["value"] == pytest.approx(table.mean(axis=1).mean())
    assert result["over_folds"]["se"] == pytest.approx(table.mean(axis=1).sem())
    text = cli("logo", "--target", "domain", "--repeat-column", "seed").text
    assert f"{table.mean()['P']:.3f} ± {table.sem()['P']:.3f}" in text


@pytest.mark.parametrize(
    ("labels", "metric", "path"),
    [
        (None, "rmse", "rows.csv"),
        ([0, 1], "auc", "rows.parquet"),
        (["cat", "dog"], "accuracy", "rows.csv"),
        (["c", "a", "b"], "log_loss", "rows.parquet"),
    ],
)
def test_written_rows_score_as_the_audit_did(labels, metric, path):
    frame = cells().assign(y_pred=0, score=0.5, fold="theirs")
    if labels:
        frame["y_true"] = np.array(labels)[pd.qcut(frame.y_true, len(labels), labels=False)]
    frame.loc[5, "y_true"] = None

    refitted = audit(frame, "device", model="linear", metric=metric, write_rows=path)

    again = audit(path, "device", out_of_fold=True, metric=metric)
    assert values(again, metric) == pytest.approx(values(refitted, metric))
    rows = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
    assert rows.x.tolist() == pytest.approx(frame.x.tolist())
    assert rows.index[rows.y_pred.isna()].tolist() == [5]
    assert set(rows.input_fold) == {"theirs"}


def test_folds_alone_need_no_label():
    frame = cells(4).drop(columns="y_true")

    shiftaudit.logo(frame, target=["temperature", "device"], model="none", write_rows="rows.csv")

    rows = pd.read_csv("rows.csv")
    assert (rows.fold_temperature.tolist(), rows.fold_device.tolist()) == (
        [0, 1, 2, 3],
        [0, 1, 2, 0],
    )
    assert rows.tag_temperature.str[:5].tolist() == ["extra", "inter", "inter", "extra"]


@pytest.mark.parametrize("model", [(), ("--model", "linear"), ("--model", "none")])
def test_every_format_is_written_and_a_saved_report_reads_as_a_fresh_one(cli, predictions, model):
    outputs = [
        word for kind in ("json", "html", "md", "xml", "csv") for word in ("-o", f"r.{kind}")
    ]

    fresh = cli("logo", "t.csv", "--target", "temperature,device", *model, *outputs)

    assert fresh.code == 0
    assert "extrapolation" in pd.read_csv("r.csv").tag.tolist()
    assert cli("report", "r.json").out.splitlines()[:20] == fresh.out.splitlines()[:20]


SLOW_MODEL = """
import os, pathlib, time
class Slow:
    def fit(self, X, y):
        pathlib.Path(f"{os.getpid()}.started").touch()
        time.sleep(600)
    def predict(self, X): ...
"""


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("rows", [240, 6000], ids=["threads", "processes"])
def test_ctrl_c_stops_the_fits_with_no_traceback_and_no_file(rows):
    Path("slow.py").write_text(SLOW_MODEL)
    cells(rows).to_parquet("t.parquet")
    words = [
        "-m",
        "shiftaudit",
        "logo",
        "--target",
        "device",
        "--model",
        "slow:Slow",
        "--jobs",
        "2",
        "-o",
        "r.json",
    ]
    process = subprocess.Popen(
        [sys.executable, *words], stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    try:
        while not list(Path().glob("*.started")) and process.poll() is None:
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    finally:
        process.kill()

    assert process.returncode == 130
    assert "Traceback" not in errors and "Warning" not in errors
    assert not Path("r.json").exists()


def test_a_group_is_ignored_in_the_target_that_has_its_column():
    options = {"target": ["device", "temperature"], "ignore_group": "device=C"}
    shiftaudit.logo(cells(offset=5), **options, output="before.json")

    report = shiftaudit.logo(cells(offset=5), **options, baseline="before.json").to_dict()

    targets = report["result"]["targets"]
    assert [g["key"] for t in targets for g in t["groups"] if "excluded" in g] == [{"device": "C"}]
    assert [gate["passed"] for gate in report["gates"]] == [True, True]
    with pytest.raises(shiftaudit.InputError, match="spans two targets"):
        shiftaudit.logo(cells(), **options | {"ignore_group": "device=C,temperature=0"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "x", "bins": "x=40.0"}, "all of 'x' in one fold.*x=q4"),
        ({"model": "sklearn.linear_model.Ridge"}, "write sklearn.linear_model:Ridge"),
    ],
)
def test_a_near_miss_is_told_the_right_spelling(options, message):
    with pytest.raises(shiftaudit.InputError, match=message):
        audit(cells(), **options)


@pytest.mark.parametrize("command", ["logo", "corrupt"])
def test_a_limit_on_the_wrong_side_is_refused_before_any_fit(command):
    class Unfittable(BaseEstimator):
        def fit(self, X, y):
            raise AssertionError

        predict = fit

    options = {"target": "device"} if command == "logo" else {}
    with pytest.raises(shiftaudit.InputError, match="--fail-over"):
        getattr(shiftaudit, command)(cells(), model=Unfittable(), fail_under=1, jobs=1, **options)


def test_targets_that_differ_in_case_alone_each_keep_their_own_baseline():
    table = pd.DataFrame({"y": 1, "t": ["x", "y"] * 100, "T": ["x"] * 100 + ["y"] * 100})
    options = {"target": ["t", "T"], "out_of_fold": True}
    baseline = shiftaudit.logo(table.assign(pred=(table.index >= 60) * 1), **options)
    worse_in_t = table.assign(pred=((table.index >= 100) | (table.t == "y")) * 1)
    gates = shiftaudit.logo(worse_in_t, baseline=baseline, **options).gates
    assert {gate.name: gate.passed for gate in gates} == {
        "max-drop (t)": False,
        "max-drop (T)": True,
    }
