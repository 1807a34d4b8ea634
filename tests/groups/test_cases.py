"""Awkward inputs and their right answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk

import shiftaudit
from shiftaudit import InputError
from tests.groups.helpers import by_group, with_accuracies, write_csv


def groups(options=None, **columns):
    return shiftaudit.groups(write_csv(**columns), **{"by": "g"} | (options or {}))


def test_auc_on_one_class_is_undefined_and_fails_the_gate():
    report = groups(
        {"metric": "auc", "fail_under": 0.5}, y="0,1,1,1", score=".1,.9,.2,.3", g="a,a,b,b"
    )
    assert by_group(report) == {"a": 1, "b": None}
    assert not report.passed
    assert "g=b (only one class" in report.gates[0].reason


def test_recall_without_positives_is_undefined_not_zero():
    report = groups({"metric": "recall"}, y="0,1,0,0", pred="0,1,0,0", g="a,a,b,b")
    undefined = report.to_dict()["result"]["groups"][-1]["metrics"]["recall"]
    assert (undefined["value"], undefined["reason"]) == (None, "no positive labels")


def test_a_missing_group_value_is_a_group():
    worst = groups(y="1,1,1", pred="1,1,0", g="a,a,").result.groups[0]
    assert (worst.key, worst.n, worst.metrics["accuracy"].value) == ({"g": None}, 1, 0)


def test_na_is_a_region():
    assert groups(y="1,1", pred="1,0", g="EU,NA").result.worst["accuracy"].key == {"g": "NA"}


def test_one_wrong_row_and_five_right_ones_prove_little():
    report = groups(y=[1] * 6, pred=[1] * 5 + [0], g=["a"] * 5 + ["b"])
    b, a = (group.metrics["accuracy"] for group in report.result.groups)
    assert b.high > 0.75
    assert a.low < 0.5


def test_an_empty_crossing_is_listed_and_not_ranked():
    report = groups({"by": "g,h"}, y="1,1,1", pred="1,0,1", g="a,a,b", h="x,y,x")
    assert by_group(report) == {"a/x": 1, "a/y": 0, "b/x": 1}
    assert report.result.empty == [{"g": "b", "h": "y"}]


def test_separate_groupings_share_one_worst_group():
    report = groups({"by": ["g", "h"]}, y="1,1,1,1", pred="1,0,1,0", g="a,a,b,b", h="x,y,x,y")
    assert by_group(report) == {"a": 0.5, "b": 0.5, "x": 1, "y": 0}
    assert report.result.worst["accuracy"].key == {"h": "y"}
    assert report.result.overall.n == 4


@pytest.mark.parametrize(
    ("y", "pred"),
    [("1,0", "1.0,0.0"), ("TRUE,FALSE", "1,0"), ("Yes,No", "yes,no"), ("Cat,Dog", "cat,dog")],
)
def test_one_label_spelt_two_ways(y, pred):
    assert by_group(groups(y=y, pred=pred, g="a,a")) == {"a": 1}


def test_classes_that_one_column_tells_apart_by_case_stay_apart():
    assert by_group(groups(y="a,A,b,b", pred="A,a,b,b", g="x,x,y,y")) == {"x": 0, "y": 1}


@pytest.mark.parametrize(("y", "pred"), [("yes,no", "1,0"), ("1,0", "1,-1"), ("1,2", "0,1")])
def test_two_vocabularies_are_refused_with_both_shown(y, pred):
    with pytest.raises(InputError) as refusal:
        groups(y=y, pred=pred, g="a,a")
    assert all(repr(value) in str(refusal.value) for value in f"{y},{pred}".split(","))


def test_a_prediction_column_of_fractions_is_a_score():
    report = groups(y="0,1", pred="0.2,0.9", g="a,a")
    assert by_group(report) == {"a": 1}
    assert report.record.settings["threshold"] == 0.5
    assert "holds scores" in report.notes[0]


def test_a_score_that_is_no_probability_needs_a_threshold_but_not_for_auc():
    columns = {"y": "0,1,1", "score": "-2,3,0.1", "g": "a,a,a"}
    with pytest.raises(InputError, match="--threshold"):
        groups(**columns)
    with pytest.raises(InputError, match=r"holds -2 \(t.csv, line 2\)"):
        groups({"metric": "log_loss"}, **columns)
    assert by_group(groups({"metric": "auc"}, **columns)) == {"a": 1}
    assert by_group(groups({"threshold": 3}, **columns)) == {"a": 2 / 3}


def test_macro_f1_counts_a_class_that_is_only_predicted():
    report = groups({"metric": "f1"}, y="0,0,1,1", pred="0,2,1,1", g="a,a,a,a")
    assert by_group(report) == pytest.approx({"a": 5 / 9})


@pytest.mark.parametrize("form", ["text", "mapping", "counts", "rows"])
def test_the_waterbirds_adjusted_average(form):
    counts = {"a": 3498, "b": 184, "c": 56, "d": 1057}
    mix = {
        "text": ",".join(f"{name}={count}" for name, count in counts.items()),
        "mapping": counts,
        "counts": write_csv("mix.csv", g=list(counts), count=list(counts.values())),
        "rows": pd.DataFrame({"g": np.repeat(list(counts), list(counts.values()))}),
    }[form]
    report = shiftaudit.groups(with_accuracies(a=1, b=0.5, c=0.5, d=1), by="g", mix=mix)
    summary = report.result.summary["accuracy"]
    assert (summary.mean_of_groups, summary.gap, summary.p10) == (0.75, 0.25, 0.5)
    assert summary.adjusted == pytest.approx(0.975, abs=5e-5)


def test_the_worst_error_is_the_largest_and_the_worst_bias_the_furthest_from_zero():
    report = groups({"metric": ["mae", "bias"]}, y="1.5,2,3,4", pred="2.5,3,0,1", g="a,a,b,b")
    worst = report.result.worst
    assert [(worst[m].key["g"], worst[m].value) for m in ("mae", "bias")] == [("b", 3), ("b", -3)]


@pytest.mark.parametrize("missing", ["", "NA", "nan"])
def test_rows_without_a_label_are_counted_and_their_group_does_not_vanish(missing):
    report = groups({"fail_under": 0.5}, y=f"1,0,{missing}", pred="1,0,1", g="a,a,b")
    assert report.record.inputs[0].left_out == {"no label": 1}
    assert by_group(report) == {"a": 1, "b": None}
    assert not report.passed


def test_a_stray_word_among_number_labels_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"line 4: 'y' holds '\?'.*--na"):
        groups(y="1,0,?", pred="1,0,1", g="a,a,b")


@pytest.mark.parametrize(
    "columns",
    [
        {"y": "1,0,1,0", "pred": "1,0,,0"},
        {"y": "1,0,1,0", "score": ".9,.1,nan,.1"},
        {"y": "a,b,c,a", "pred": "a,b,,a"},
    ],
)
def test_a_missing_prediction_stops_the_run_unless_dropped_or_counted_wrong(columns):
    columns |= {"g": "a,a,a,a"}
    with pytest.raises(InputError, match=r"line 4.*--missing-pred"):
        groups(**columns)
    assert by_group(groups({"missing_pred": "drop"}, **columns)) == {"a": 1}
    assert by_group(groups({"missing_pred": "wrong"}, **columns)) == {"a": 0.75}


def test_a_pass_fail_column_is_an_accuracy_and_a_mark_needs_its_direction():
    columns = {"judge": "PASS,fail,pass,", "mark": "5,1,4,2", "g": "a,a,b,b"}
    report = groups({"value": "judge", "missing_pred": "wrong"}, **columns)
    assert (report.result.primary, by_group(report)) == ("accuracy", {"a": 0.5, "b": 0.5})
    with pytest.raises(InputError, match="--direction"):
        groups({"value": "mark"}, **columns)
    assert by_group(groups({"value": "mark", "direction": "higher"}, **columns)) == {"a": 3, "b": 3}


def test_several_positive_values_make_the_task_binary():
    columns = {"y": "0,1,2,3", "pred": "0,2,1,0", "g": "a,a,a,a"}
    report = groups({"positive": [1, 2, 3], "metric": "recall"}, **columns)
    assert by_group(report) == {"a": 2 / 3}
    with pytest.raises(InputError, match="--positive"):
        groups({"metric": "fpr"}, **columns)


def test_a_metric_that_needs_a_positive_class_asks_for_it():
    with pytest.raises(InputError, match="'cat', 'dog' with --positive"):
        groups({"metric": "recall"}, y="cat,dog", pred="cat,cat", g="a,a")


def test_two_candidate_columns_are_listed():
    with pytest.raises(InputError, match="'y', 'label'"):
        groups(y="1,0", label="1,0", pred="1,0", g="a,a")


def test_many_whole_numbers_could_be_classes_or_amounts():
    columns = {"y": range(5, 500, 7), "pred": range(5, 500, 7), "g": ["a"] * 71}
    with pytest.raises(InputError, match="--task"):
        groups(**columns)
    assert by_group(groups({"metric": "mae"}, **columns)) == {"a": 0}


def test_labels_with_three_decimals_after_a_comma_are_amounts():
    Path("t.csv").write_text("g;y;pred\na;1,500;1,5\na;2,250;2,25\n")
    assert by_group(shiftaudit.groups("t.csv", by="g"), "rmse") == {"a": 0}


def test_scores_are_matched_to_classes_by_name():
    columns = {"y": "a,b,c", "p_c": "0,0,1", "p_a": "1,0,0", "p_b": "0,1,0", "g": "x,x,x"}
    assert by_group(groups({"score": ["p_c", "p_a", "p_b"]}, **columns)) == {"x": 1}
    with pytest.raises(InputError, match="each of the classes"):
        groups({"score": ["p_c", "p_a"]}, **columns)


def test_a_list_column_of_probabilities():
    table = pd.DataFrame({"y": ["b", "a", "c"], "proba": list(np.eye(3) * 0.7 + 0.1), "g": "x"})
    with pytest.raises(InputError, match="--classes"):
        shiftaudit.groups(table, by="g")
    assert by_group(shiftaudit.groups(table, by="g", classes="b,a,c")) == {"x": 1}


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_bins_agree_with_pandas(kind):
    rng = np.random.default_rng(0)
    x = rng.integers(11, size=300) / 10
    table = pd.DataFrame({"y": 1, "pred": rng.integers(2, size=300), "x": x.astype(kind)})
    for bins, cut in [("0.3,0.6", pd.cut(x, [-1, 0.3, 0.6, 2])), ("q4", pd.qcut(x, 4))]:
        report = shiftaudit.groups(table, by="x", bins={"x": bins})
        expected = table.pred.groupby(cut, observed=True).mean()
        assert sorted(by_group(report).values()) == pytest.approx(sorted(expected))
    assert "(0.3, 0.6]" in by_group(shiftaudit.groups(table, by="x", bins={"x": [0.3, 0.6]}))


def test_a_continuous_column_suggests_bins():
    with pytest.raises(InputError, match="--bins g=q4"):
        groups(y=[1] * 50, pred=[1] * 50, g=np.linspace(0, 1, 50))


def test_repeated_runs_are_averaged_with_an_interval_across_runs():
    shares = [0.6, 0.7, 0.9]
    right = [int(row < 10 * share) for share in shares for row in range(10)]
    columns = {"y": [1] * 30, "pred": right, "g": ["a"] * 30, "seed": np.repeat([1, 2, 3], 10)}
    score = groups({"repeat_column": "seed"}, **columns).result.groups[0].metrics["accuracy"]
    assert (score.value, score.se) == pytest.approx((np.mean(shares), stats.sem(shares)))
    assert score.low == pytest.approx(stats.ttest_1samp(shares, 0).confidence_interval().low)


def test_runs_that_agree_exactly_keep_one_runs_interval():
    columns = {"y": [1] * 10, "pred": [1] * 10, "g": ["a"] * 10, "seed": [1, 2] * 5}
    score = groups({"repeat_column": "seed"}, **columns).result.groups[0].metrics["accuracy"]
    assert score.low == pytest.approx(stats.binomtest(5, 5).proportion_ci().low)


@pytest.mark.parametrize("metric", ["mae", "rmse", "r2", "bias", "pearson"])
@pytest.mark.parametrize("options", [{}, {"cluster": "g"}, {"weight": "w"}])
def test_tiny_and_constant_groups_give_a_value_or_a_reason(metric, options):
    columns = {"y": "1.5,2,2,2,5,6", "pred": "1,2,2,2,5,8", "g": "a,b,b,b,c,c", "w": "1,1,2,3,0,0"}
    for group in groups({"metric": metric, **options}, **columns).result.groups:
        score = group.metrics[metric]
        assert (score.value is None) == (score.reason is not None)


def test_compas_gives_propublicas_published_error_rates(shared_data, cli):
    path = shared_data / "compas" / "scores.csv"
    options = "--label two_year_recid --score decile_score --threshold 5 --by race --json"
    metrics = ["--metric", "fpr", "--metric", "fnr", "--metric", "auc"]
    result = cli("groups", path, *options.split(), *metrics).json["result"]
    scored = {group["key"]["race"]: group for group in result["groups"]} | {"": result["overall"]}
    published = {
        "": (32.35, 37.40),
        "African-American": (44.85, 27.99),
        "Caucasian": (23.45, 47.72),
    }
    for race, rates in published.items():
        found = (round(100 * scored[race]["metrics"][name]["value"], 2) for name in ("fpr", "fnr"))
        assert tuple(found) == rates
    for race, rows in pd.read_csv(path).groupby("race"):
        expected = sk.roc_auc_score(rows.two_year_recid, rows.decile_score)
        assert scored[race]["metrics"]["auc"]["value"] == pytest.approx(expected)


def test_a_count_of_bins_is_not_taken_for_an_edge():
    table = {"y": [0, 1] * 4, "pred": [0, 1] * 4, "heat": np.arange(8) / 8}
    with pytest.raises(shiftaudit.InputError, match="write heat=q4"):
        shiftaudit.groups(table, by="heat", bins="heat=4", fail_under=0.5)
    meant = shiftaudit.groups(table, by="heat", bins="heat=4.0")
    assert "--bins puts every row in one bin of 'heat'." in meant.record.notes


def test_a_note_names_the_metrics_that_want_a_positive_class():
    table = {"y": ["cat", "dog"], "pred": ["cat", "cat"], "score": [0.2, 0.4], "g": ["a", "a"]}
    (note,) = shiftaudit.groups(table, by="g").record.notes
    assert "precision, recall, f1, auc" in note
    assert "--positive" in note
    assert not shiftaudit.groups(table, by="g", metric="accuracy").record.notes
