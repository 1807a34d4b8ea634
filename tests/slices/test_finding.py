"""Planted slices are found as they were planted, and nothing else is."""

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from benchmarks.accuracy import slices as simulation
from shiftaudit.models.splits import hold_out
from tests.slices.helpers import scored, table


def found(frame, **options):
    return shiftaudit.slices(frame, **options).to_dict()["result"]["slices"]


def rules(frame, **options):
    return [each["rule"] for each in found(frame, **options)]


@pytest.mark.parametrize("name", simulation.PLANTED)
def test_a_planted_slice_comes_first_and_alone(name):
    assert [simulation.outcome(seed, name) for seed in range(2)] == [(True, True)] * 2


@pytest.mark.parametrize("name", simulation.NOTHING)
def test_nothing_is_reported_where_nothing_was_planted(name):
    assert sum(simulation.false_alarm(seed, name, 2000) for seed in range(10)) <= 1


@pytest.mark.parametrize(
    ("planted", "rule"),
    [
        (lambda f: (f.site == "R and D") & (f.x > 0.5), 'site = "R and D" and x > 0.5'),
        (lambda f: (f.site != "NA") & (f["count"] >= 70), "site != NA and count >= 70"),
        (lambda f: (f.x > 0.3) & (f.x <= 0.4), "x > 0.3 and x <= 0.4"),
        (lambda f: (f.site == "007") & f.gap.isna(), "site = 007 and gap is missing"),
        (lambda f: f.tenths >= np.float32(0.7), "tenths >= 0.7|tenths > 0.6"),
    ],
)
def test_a_rule_is_round_and_picks_the_same_rows_in_where(cli, planted, rule):
    frame = table()
    frame["gap"] = frame.z.where(frame.index % 3 > 0) * 0 + frame.index % 7
    frame["tenths"] = frame.pop("z").round(1).astype(np.float32)
    inside = planted(frame)
    frame = scored(frame, np.where(inside, 0.1, 0.97))
    frame.to_parquet("preds.parquet")
    [first] = cli("slices", "preds.parquet", "--json").json["result"]["slices"]

    assert first["rule"] in rule.split("|")
    wrong = frame.y_true != frame.y_pred
    assert first["rows"] == inside.sum()
    assert first["share_of_errors"] == pytest.approx(wrong[inside].sum() / wrong.sum())
    again = cli("groups", "preds.parquet", "--by", "y_true", "--where", first["rule"], "--json")
    assert again.json["result"]["overall"]["n"] == inside.sum()


def test_scores_and_excess_are_of_the_confirming_rows_alone():
    frame = table()
    frame = scored(frame, np.where(frame.site == "NA", 0.6, 0.9))
    [first] = found(frame, seed=3)
    held = frame[hold_out(len(frame), 0.5, seed=3)]
    wrong, inside = held.y_true != held.y_pred, held.site == "NA"
    assert first["n"] == inside.sum()
    assert first["metrics"]["accuracy"]["value"] == pytest.approx(1 - wrong[inside].mean())
    assert first["excess"] == pytest.approx(np.corrcoef(wrong, inside)[0, 1] * np.sqrt(len(held)))


def test_slices_rank_by_excess_and_a_worse_core_is_its_own_slice():
    frame = table(20_000)
    accuracy = np.where(frame.site == "NA", np.where(frame.x < 0.1, 0.4, 0.7), 0.95)
    accuracy[(frame.site == "007") & (frame.z > 0.95)] = 0.5
    slices = found(scored(frame, accuracy))
    assert [each["columns"] for each in slices] == [["site"], ["site", "x"], ["site", "z"]]


def test_a_copy_of_a_column_gives_neither_a_second_slice_nor_a_second_condition():
    frame = table().assign(twin=lambda f: f.x + 0.01 * f.z)
    [only] = found(scored(frame, np.where(frame.x > 0.8, 0.6, 0.92)))
    assert len(only["columns"]) == 1


def test_depth_limits_the_conditions():
    frame = table()
    frame = scored(frame, np.where((frame.x > 0.5) & (frame.z > 0.5), 0.5, 0.95))
    assert {len(each["columns"]) for each in found(frame, depth=1)} == {1}


@pytest.mark.parametrize("metric", ["rmse", "mae", "bias", "r2"])
def test_regression(metric):
    frame, rng = table(), np.random.default_rng(1)
    truth = rng.normal(size=len(frame))
    error = 0.3 * rng.normal(size=len(frame)) - (frame.site == "a=b")
    first = found(frame.assign(y_true=truth, y_pred=truth + error), metric=metric)[0]
    assert first["rule"] == 'site = "a=b"'
    loss = np.abs(error) if metric == "mae" else error**2
    assert first["share_of_errors"] == pytest.approx(loss[frame.site == "a=b"].sum() / loss.sum())


@pytest.mark.parametrize("metric", ["auc", "average_precision", "log_loss", "f1", "mcc", "ece"])
def test_metrics_of_scores_and_of_the_confusion_matrix(metric):
    frame, rng = table(), np.random.default_rng(1)
    truth = rng.integers(2, size=len(frame))
    signal = np.where(frame.site == "NA", rng.choice([-1, 1], len(frame)), 2 * truth - 1)
    score = 1 / (1 + np.exp(-2 * (signal + rng.normal(size=len(frame)))))
    assert rules(frame.assign(y_true=truth, y_score=score), metric=metric)[0] == "site = NA"


def test_the_metric_decides_which_errors_count():
    frame = scored(table(), 0.95)
    frame.loc[(frame.site == "NA") & (frame.index % 2 == 0), "y_pred"] = 0
    frame.loc[(frame.site == "007") & (frame.index % 2 == 0), "y_pred"] = 1
    assert rules(frame, metric="recall") == ["site = NA"]
    assert rules(frame, metric="fpr") == ["site = 007"]


def test_multiclass_and_ready_results():
    frame, rng = table(), np.random.default_rng(1)
    truth = rng.integers(5, size=len(frame))
    right = rng.random(len(frame)) < np.where(frame.site == "NA", 0.6, 0.9)
    assert rules(frame.assign(y_true=truth, y_pred=(truth + ~right) % 5)) == ["site = NA"]
    assert rules(frame.assign(ok=right), value="ok") == ["site = NA"]
    assert rules(frame.assign(cost=~right * 2.5), value="cost", direction="lower") == ["site = NA"]


def test_rows_without_weight_make_no_slice():
    frame = table()
    bad = (frame.site == "NA") & (frame.index % 2 == 0)
    frame = scored(frame, np.where(bad, 0.2, 0.9)).assign(w=~bad * 1.0)
    assert rules(frame, exclude="w") == ["site = NA"]
    assert rules(frame, weight="w") == []


def test_a_named_date_is_printed_as_a_date():
    frame = table()
    frame["date"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(frame.pop("count"), unit="D")
    late = frame.date >= "2026-03-15"
    [first] = found(scored(frame, np.where(late, 0.3, 0.95)), features="date,x")
    assert first["rule"] in ("date >= 2026-03-15", "date > 2026-03-14")
    assert first["rows"] == late.sum()


def test_the_result_is_the_same_on_any_number_of_cores(sample_data):
    assert found(sample_data / "preds.parquet", jobs=1) == found(
        sample_data / "preds.parquet", jobs=3
    )


@pytest.mark.parametrize("extreme", [np.inf, -np.inf, 1.7e308])
@pytest.mark.parametrize("others", ["many", "zero"])
def test_a_slice_of_infinite_values_is_found(extreme, others):
    frame = table()
    bad = frame.z < 0.06
    ratio = frame.x * (others == "many")
    frame = frame.assign(x=ratio.mask(bad, extreme).mask(frame.z > 0.97, -extreme), z=0)
    (first,) = found(scored(frame, np.where(bad, 0.5, 0.92)), features="x,z,site")
    assert first["columns"] == ["x"]
    assert first["rows"] == pytest.approx(bad.sum(), rel=0.05)
    assert "e+" not in first["rule"] or others == "zero"


def test_constant_features_cannot_pass_for_a_search_that_found_nothing():
    frame = scored(table().assign(site="a", x=1.5, z=np.nan, count=3), 0.9)
    with pytest.raises(shiftaudit.InputError, match="is constant"):
        found(frame, fail_under=0.5)
