"""Gates fail closed, and say which group, by how much, and whether noise could explain it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from shiftaudit import InputError
from tests.groups.helpers import with_accuracies, write_csv


def audit(accuracies, rows=100, **options):
    return shiftaudit.groups(with_accuracies(rows=rows, **accuracies), by="g", **options)


def against(before, now, rows=100, **options):
    audit(before, rows, output="main.json")
    return audit(now, rows, baseline="main.json", **options)


@pytest.mark.parametrize(("limit", "passes"), [(0.79, True), (0.8, True), (0.801, False)])
def test_a_floor_is_literal(limit, passes):
    assert audit({"a": 0.8, "b": 0.9}, fail_under=limit).passed is passes


def test_a_failure_says_whether_noise_could_explain_it():
    assert "could explain" in audit({"a": 0.78}, fail_under=0.8).gates[0].reason
    assert "more than sampling noise" in audit({"a": 0.5}, fail_under=0.8).gates[0].reason


def test_a_near_miss_shows_enough_digits():
    assert "0.7999" in audit({"a": 0.7999}, rows=10_000, fail_under=0.8).gates[0].reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fail_over": 0.2}, "Use --fail-under"),
        ({"fail_under": 0.2, "metric": "fnr"}, "Use --fail-over"),
        ({"fail_under": 80}, "out of range"),
        ({"fail_under": float("nan")}, "finite"),
        ({"max_gap": 5}, "could never fail"),
        ({"fail_under": 0.2, "metric": "selection_rate"}, "--max-gap"),
        ({"max_drop": 0}, "add --baseline"),
        ({"beyond_noise": True}, "add --baseline"),
        ({"baseline": "absent.json"}, "with -o absent.json"),
        ({"ignore_group": "device=a"}, "made of 'g'"),
    ],
)
def test_a_gate_that_could_not_work_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        audit({"a": 0.8}, **options)


def test_bias_is_gated_by_its_size():
    path = write_csv(y="1.5,2,3,4", pred="1.5,2,1,2", g="a,a,b,b")
    assert not shiftaudit.groups(path, by="g", metric="bias", fail_over=1).passed
    assert shiftaudit.groups(path, by="g", metric="bias", fail_over=2).passed


@pytest.mark.parametrize("metric", ["accuracy", "selection_rate"])
@pytest.mark.parametrize(("gap", "passes"), [(0.2, True), (0.19, False)])
def test_the_gap_is_best_minus_worst(metric, gap, passes):
    assert audit({"a": 0.7, "b": 0.8, "c": 0.9}, metric=metric, max_gap=gap).passed is passes


def test_a_drop_is_told_in_one_unit():
    (gate,) = against({"a": 0.8, "b": 0.9}, {"a": 0.76, "b": 0.9}, max_drop=0.02).gates
    assert not gate.passed
    for part in ("g=a", "0.800", "0.760", "0.040", "0.020", "could explain"):
        assert part in gate.reason


def test_a_drop_of_exactly_the_allowance_passes_and_the_default_allows_none():
    assert against({"a": 0.8}, {"a": 0.78}, max_drop=0.02).passed
    assert against({"a": 0.8}, {"a": 0.8}).passed
    assert not against({"a": 0.8}, {"a": 0.79}).passed


def test_a_collapse_cannot_hide_behind_a_group_that_was_already_worse():
    report = against({"a": 0.5, "b": 0.95}, {"a": 0.5, "b": 0.55}, max_group_drop=0.05)
    assert [gate.passed for gate in report.gates] == [True, False]
    assert "g=b" in report.gates[1].reason


def test_beyond_noise_needs_both_a_large_and_a_real_drop():
    options = {"max_drop": 0.02, "beyond_noise": True}
    assert against({"a": 0.8}, {"a": 0.76}, **options).passed
    assert not against({"a": 0.8}, {"a": 0.76}, rows=5000, **options).passed
    assert against({"a": 0.8}, {"a": 0.785}, rows=20_000, **options).passed
    assert against({"a": 1}, {"a": 0}, rows=1, **options).passed


@pytest.mark.parametrize("options", [{}, {"beyond_noise": True}, {"skip_undefined": True}])
def test_a_group_that_vanished_fails_until_it_is_retired(options):
    before, now = {"a": 0.5, "b": 0.9}, {"b": 0.9}
    assert "missing from this run: g=a" in against(before, now, **options).gates[0].reason
    assert not against(before, now, **options).passed
    assert against(before, now, ignore_group="g=a", **options).passed


def test_an_ignored_group_leaves_the_baseline_too():
    assert not against({"a": 0.5, "b": 0.9}, {"a": 0.5, "b": 0.8}, ignore_group="g=a").passed


@pytest.mark.parametrize(("accuracy", "passes"), [(0.85, True), (0.7, False)])
def test_a_new_group_is_named_and_held_to_the_baselines_worst(accuracy, passes):
    before = {"a": 0.8, "b": 0.9}
    report = against(before, before | {"c": accuracy}, max_group_drop=0)
    assert [gate.passed for gate in report.gates] == [passes, passes]
    assert "New, and held to the worst of the baseline: g=c" in report.gates[0].reason


def test_small_and_undefined_groups_count_until_excluded():
    path = write_csv(y="1,1,1,0,0", pred="1,1,0,0,0", g="a,a,b,c,c")

    def passes(**options):
        return shiftaudit.groups(path, by="g", metric="recall", fail_under=0.9, **options).passed

    assert not passes(min_size=2)
    assert not passes(skip_undefined=True)
    assert passes(min_size=2, skip_undefined=True)
    assert not passes(min_size=3), "nothing is left to judge"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "recall"}, "primary metric"),
        ({"by": "y"}, "grouped by"),
        ({"positive": 0}, "positive"),
        ({"max_drop": 2}, "could never fail"),
        ({"output": "main.json"}, "overwrite an input"),
    ],
)
def test_a_baseline_of_something_else_is_refused(options, message):
    audit({"a": 0.8}, output="main.json")
    with pytest.raises(InputError, match=message):
        shiftaudit.groups("t.csv", **{"by": "g", "baseline": "main.json"} | options)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"groups": [', '"x": ['), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"schema": 99}), "schema 99"),
        (lambda text: json.dumps(json.loads(text) | {"command": "logo"}), "report of `logo`"),
    ],
)
def test_a_damaged_baseline_is_refused(damage, message):
    audit({"a": 0.8}, output="main.json")
    Path("main.json").write_text(damage(Path("main.json").read_text()))
    with pytest.raises(InputError, match=message):
        audit({"a": 0.8}, baseline="main.json", baseline_optional=True)


def test_an_optional_baseline_leaves_the_other_gates_in_force():
    report = audit({"a": 0.7}, baseline="main.json", baseline_optional=True, fail_under=0.8)
    assert [(gate.name, gate.passed) for gate in report.gates] == [("fail-under", False)]
    assert "no baseline at main.json" in report.notes[0]


@pytest.mark.parametrize("typed", ["x=q4", "X = q4"])
def test_quantile_bins_keep_the_baselines_edges(typed):
    def table(seed):
        return pd.DataFrame({"y": 1, "pred": 1, "x": np.random.default_rng(seed).normal(size=200)})

    before = shiftaudit.groups(table(0), by="x", bins="x=q4")
    now = shiftaudit.groups(table(1), by="x", bins=typed, baseline=before)
    assert now.passed
    assert [g.key for g in now.result.groups] == [g.key for g in before.result.groups]


def test_a_gap_needs_two_groups():
    [gate] = audit({"a": 0.9, "b": 0.1}, max_gap=0.05, ignore_group="g=b").gates
    assert not gate.passed
    assert "only g=a is left" in gate.reason


@pytest.mark.parametrize(("rows", "words"), [(20, "could explain"), (2000, "further apart")])
def test_a_wide_gap_says_whether_noise_could_explain_it(rows, words):
    assert words in audit({"a": 0.9, "b": 0.7}, rows, max_gap=0.1).gates[0].reason


def test_beyond_noise_fails_where_it_could_excuse_any_drop():
    before, now = {"a": 0.9, "b": 0.9}, {"a": 0.9, "b": 0.2}
    audit(before, cluster="g", output="main.json")
    [gate] = audit(now, cluster="g", baseline="main.json", beyond_noise=True).gates
    assert not gate.passed
    assert "single cluster" in gate.reason


def test_a_group_that_has_shrunk_out_of_the_gate_is_named():
    before = audit({"a": 1, "b": 1})
    now = write_csv(g="a,a,b", y="1,1,1", pred="1,1,0")
    [gate] = shiftaudit.groups(now, by="g", baseline=before, min_size=2).gates
    assert gate.passed
    assert "No longer judged: g=b (--min-size)" in gate.reason


def test_a_baseline_outlives_a_change_of_the_headers_letter_case():
    options = {"by": "age", "bins": "age=q2"}
    before = shiftaudit.groups(write_csv(age="1,2", y="1,1", pred="1,1"), **options)
    now = shiftaudit.groups(write_csv(AGE="1,2", Y="1,1", PRED="1,0"), baseline=before, **options)
    assert "to 0.000 (AGE=(1, inf))" in now.gates[0].reason
    assert now.notes == []


def test_settings_that_differ_from_the_baselines_are_noted():
    before = audit({"a": 1, "b": 1})
    notes = audit({"a": 1, "b": 1}, baseline=before, weight="pred", pred="pred").notes
    assert "made with no --weight, and this run with --weight pred" in notes[0]


def test_a_baseline_with_damaged_settings_is_refused():
    before = audit({"a": 1}).to_dict()
    before["settings"]["positive"] = 3
    with pytest.raises(InputError, match="made with --positive 3"):
        audit({"a": 1}, baseline=before)


def test_a_report_is_false_when_a_gate_failed():
    assert audit({"a": 0.9}, fail_under=0.8)
    assert not audit({"a": 0.7}, fail_under=0.8)


def test_a_first_run_with_an_optional_baseline_passes_a_test():
    audit({"a": 0.9}, baseline="main.json", baseline_optional=True).assert_passed()
    with pytest.raises(AssertionError, match="No gate was set"):
        audit({"a": 0.9}).assert_passed()


def test_a_better_group_that_falls_passes_but_is_named():
    before = {"a": 0.7, "b": 0.95, "c": 0.9}
    (gate,) = against(before, {"a": 0.7, "b": 0.8, "c": 0.87}, rows=300, max_drop=0.02).gates
    assert gate.passed
    assert "But g=b went from accuracy 0.950 to 0.800. To fail" in gate.reason
    assert "But" not in against(before, before, rows=300, max_drop=0.02).gates[0].reason


@pytest.mark.parametrize(("rows", "said"), [(10, True), (90, False), (500, False)])
def test_a_table_that_has_shrunk_is_named(rows, said):
    baseline = audit({"a": 0.8})
    reason = audit({"a": 0.8}, rows=rows, baseline=baseline).gates[0].reason
    assert (f"This run has {rows} rows, and the baseline 100." in reason) is said


def test_a_metric_that_no_gate_reads_is_named():
    note = "Shown, but read by no gate: mcc."
    assert note in audit({"a": 0.8}, metric=["accuracy", "mcc"], fail_under=0.7).notes
    assert note not in audit({"a": 0.8}, metric=["accuracy", "mcc"]).notes


@pytest.mark.parametrize("bins", ["x=q3", "x=3"])
def test_a_filter_that_leaves_nothing_is_not_blamed_on_the_bins(bins):
    table = pd.DataFrame({"y": 1, "pred": 1, "x": range(9)})
    with pytest.raises(shiftaudit.InputError, match="meets --where"):
        shiftaudit.groups(table, by="x", bins=bins, where="x > 9")
