import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import shiftaudit
from benchmarks.accuracy.train_tasks import ADULT, coloured_digits, core_and_spurious
from shiftaudit import InputError
from shiftaudit.audits.train.scoring import mean_estimate
from shiftaudit.metrics.estimate import binomial_estimate
from tests.train.helpers import QUICK, birds


def train(table=None, **options):
    usual = {"by": "background,label", "split": "split", "method": "erm", **QUICK}
    return shiftaudit.train(birds() if table is None else table, **usual | options)


def by_name(report):
    return {method["method"]: method for method in report.to_dict()["result"]["methods"]}


def worst(method, metric="accuracy"):
    return method["test"]["worst"][metric]["value"]


def notes(report):
    return " ".join(report.to_dict()["notes"])


def test_the_report_agrees_with_the_rows_that_it_writes():
    report = train(method=["erm", "reweight", "group-dro"], write_rows="rows.parquet")
    found, rows, table = by_name(report), pd.read_parquet("rows.parquet"), birds()
    assert rows.row.tolist() == table.index[table.split == "test"].tolist()
    for name, method in found.items():
        right = (rows[f"pred_{name}"] == rows.label).groupby([rows.background, rows.label])
        assert worst(method) == pytest.approx(right.mean().min())
    gap = worst(found["group-dro"]) - worst(found["erm"])
    assert gap > 0.1
    assert found["reweight"]["gap_closed"] == pytest.approx(
        (worst(found["reweight"]) - worst(found["erm"])) / gap
    )
    chosen = found[report.result.chosen]
    assert chosen["validation"]["value"] == max(m["validation"]["value"] for m in found.values())
    assert chosen["calibration"]["predicted"] == pytest.approx(rows.y_score.mean())
    assert chosen["calibration"]["observed"] == pytest.approx((rows.label == "yes").mean())
    again = shiftaudit.groups("rows.parquet", by="background,label").to_dict()["result"]
    assert again["worst"]["accuracy"] == chosen["test"]["worst"]["accuracy"]
    assert report.to_dict()["settings"]["features"] == ["wing", "tint", "call"]


def test_nothing_is_fitted_or_chosen_on_the_test_rows():
    table, options = birds(), {"method": ["erm", "jtt", "dfr"], "grid": {"l2": 0.01, "c": 1}}
    options["grid"] |= {"first_epochs": 1, "upweight": 5}
    spoilt, is_test = table.copy(), table.split == "test"
    spoilt.loc[is_test, ["wing", "tint"]] *= -50
    spoilt.loc[is_test, "label"] = table.label[is_test].to_numpy()[::-1]
    first, second = (by_name(train(each, **options)) for each in (table, spoilt))
    for name in first:
        assert first[name]["settings"] == second[name]["settings"]
        assert first[name]["validation"] == second[name]["validation"]
        assert first[name]["test"] != second[name]["test"]


def test_methods_without_training_groups_run_the_same_with_those_cells_empty():
    table = birds()
    blank = table.assign(background=table.background.where(table.split != "train"))
    options = {"method": ["erm", "cvar", "lff", "jtt", "dfr", "sam", "swad"], "epochs": 2}
    options["grid"] = QUICK["grid"] | {"first_epochs": 1, "rho": 0.05, "c": 1}
    full, empty = (by_name(train(each, **options)) for each in (table, blank))
    for name in full:
        assert full[name]["test"] == empty[name]["test"]
        assert full[name]["needs_groups_in"] == ["validation"]
    with pytest.raises(InputError, match="group-dro needs the groups of the training rows"):
        train(blank, method="group-dro")
    usual = train(blank, method=None, epochs=1, grid=QUICK["grid"] | {"first_epochs": 1})
    assert list(by_name(usual)) == ["erm", "jtt"]
    assert "Left out: reweight needs" in notes(usual)


def test_jtts_error_set_is_mostly_the_rows_against_the_shortcut():
    grid = QUICK["grid"] | {"first_epochs": 1}
    found = by_name(train(birds().assign(wing=1), method="jtt", grid=grid))["jtt"]["error_set"]
    fullest = {tuple(group["key"].values()) for group in found["groups"][:2]}
    assert fullest == {("land", "yes"), ("water", "no")}
    assert sum(group["errors"] for group in found["groups"]) == found["errors"]
    assert found["n"] == 900


def test_an_empty_error_set_is_said():
    table = birds().assign(wing=lambda rows: rows.label == "yes")
    assert "no errors" in notes(
        train(table, method="jtt", grid=QUICK["grid"] | {"first_epochs": 9})
    )


def test_a_run_that_diverges_is_reported_and_never_chosen():
    report = train(grid={"learning_rate": [1e12, 0.02], "l2": 0})
    method = by_name(report)["erm"]
    assert method["settings"]["learning_rate"] == 0.02
    assert method["diverged"] == [{"learning_rate": 1e12, "l2": 0}]
    assert "1 run diverged" in notes(report)
    lost = train(method=["sam", "erm"], grid=QUICK["grid"] | {"rho": 1e38})
    assert (by_name(lost)["sam"]["test"], lost.result.chosen) == (None, "erm")
    assert "every run diverged" in str(lost)


def test_validation_cannot_choose_dfr_over_another_method():
    report = train(method=["dfr", "erm"], grid=QUICK["grid"] | {"c": 1})
    assert worst(by_name(report)["dfr"]) > worst(by_name(report)["erm"])
    assert (report.result.chosen, by_name(report)["dfr"]["validation"]) == ("erm", None)


def test_small_validation_groups_are_named():
    assert "Too small to choose by" in notes(train(birds(200)))
    assert "Too small" not in notes(train())


def test_repeats_give_the_mean_and_leave_the_row_counts_alone():
    method = by_name(train(repeats=3, by="split"))["erm"]
    assert len(set(method["worst_by_seed"])) > 1
    assert worst(method) == pytest.approx(np.mean(method["worst_by_seed"]))
    assert method["test"]["overall"]["n"] == 300


def test_seeds_that_agree_leave_the_rows_own_interval():
    seed = binomial_estimate(np.array([0.9]), np.array([10.0]))
    bounds = np.ravel(mean_estimate([seed] * 3).bounds(0.025))
    np.testing.assert_allclose(bounds, binomtest(9, 10).proportion_ci(), atol=1e-5)


@pytest.mark.parametrize("spread", [0.0, 0.02, 0.06])
def test_the_interval_over_seeds_covers_the_truth(spread):
    rng = np.random.default_rng(0)
    difficulty = rng.random((2000, 300))
    skills = rng.normal(0.75, spread, (3, 2000, 1))
    seeds = [binomial_estimate((difficulty < s).mean(axis=1), np.full(2000, 300.0)) for s in skills]
    low, high = mean_estimate(seeds).bounds(0.025)
    assert 0.92 < np.mean((low <= 0.75) & (high >= 0.75)) < 0.99


def test_the_numbers_do_not_depend_on_jobs():
    options = {"grid": {"learning_rate": [0.01, 0.02], "l2": 0.001}, "repeats": 2}
    assert by_name(train(**options, jobs=2)) == by_name(train(**options))


def test_a_random_split_keeps_clusters_whole():
    table = birds().drop(columns="split").assign(nest=np.arange(1500) // 10)
    report = train(table, split=None, cluster="nest", write_rows="rows.csv")
    assert set(pd.read_csv("rows.csv").nest.value_counts()) == {10}
    assert report.result.rows["train"] == pytest.approx(900, abs=30)


def test_a_test_table_is_scored_whole_and_validation_comes_from_the_other():
    table = birds().drop(columns="split")
    tested = table[:200].assign(label=lambda rows: rows.label.str.upper().mask(rows.index < 5))
    report = train(table[200:], split=None, test=tested, write_rows="rows.csv").to_dict()
    assert report["result"]["rows"] == pytest.approx(
        {"train": 1040, "validation": 260, "test": 195}, abs=3
    )
    assert [each["left_out"] for each in report["inputs"]] == [{}, {"no label": 5}]
    assert len(report["result"]["methods"][0]["test"]["groups"]) == 4
    assert pd.read_csv("rows.csv").row.tolist() == list(range(5, 200))


def test_weights_steer_the_fit():
    table = birds().assign(w=lambda rows: np.where(rows.label == "yes", 30, 1))
    plain = by_name(train(table, exclude="w", by="split"))["erm"]
    weighted = by_name(train(table, weight="w", by="split"))["erm"]
    recalls = [each["test"]["overall"]["metrics"]["recall"]["value"] for each in (plain, weighted)]
    assert recalls[1] > recalls[0] + 0.1


def test_regression_lifts_a_small_group_with_another_slope():
    rng = np.random.default_rng(0)
    x, rare = rng.normal(size=6000), rng.random(6000) < 0.1
    table = pd.DataFrame({"x": x, "site": rare, "target": 100 + np.where(rare, -x, x)})
    options = {"by": "site", "split": None, "model": "linear", "hidden": None, "epochs": 10}
    found = by_name(train(table, **options, method=["swa", "group-dro"]))
    assert worst(found["swa"], "rmse") > 1.5
    assert worst(found["group-dro"], "rmse") == pytest.approx(1, abs=0.2)


def test_multiclass_rows_are_read_back_with_their_probabilities():
    table = birds().assign(label=lambda rows: rows.label + rows.background.str[0])
    found = by_name(train(table, by="call", metric="log_loss", write_rows="rows.csv"))["erm"]
    again = shiftaudit.groups("rows.csv", by="call", metric="log_loss").result
    assert again.worst["log_loss"].value == pytest.approx(worst(found, "log_loss"))


def test_the_command_line_shows_the_comparison_and_gates_on_the_chosen(cli):
    birds().to_csv("birds.csv", index=False)
    line = (
        "train birds.csv --by background,label --split split --epochs 3 --repeats 1 --jobs 1 "
        "--grid learning_rate=0.02 --grid l2=0.001 --grid first_epochs=1 "
        "--flatness --fail-under 0.99 -o report.html -o report.csv"
    )
    done = cli(*line.split())
    assert done.code == 1
    for words in ("Validation chose", "gap closed", "jtt's error set", "ece", "Flatness"):
        assert words in done.text
    assert set(pd.read_csv("report.csv").method) == {"erm", "reweight", "group-dro", "jtt"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": None}, "--by"),
        ({"method": "jtx"}, "Did you mean 'jtt'"),
        ({"method": "jtt+forest"}, "mlp, linear or gbm"),
        ({"method": "coral", "by": "label"}, "two or more domains"),
        ({"method": "cvar", "model": "gbm"}, "cannot train 'gbm'"),
        ({"model": "linear"}, "--hidden does not apply"),
        ({"grid": "rho=1"}, "no setting 'rho'"),
        ({"grid": "l2=much"}, "numbers joined by commas"),
        ({"grid": "learning_rate=0"}, "above 0"),
        ({"grid": "learning_rate=1e12"}, "Every run diverged"),
        ({"split": "call"}, "takes train, validation or test"),
        ({"where": "split!=test"}, "test part needs"),
        ({"where": "label=yes"}, "only the class"),
        ({"test": birds()}, "Give one of them"),
        ({"test_share": 0.3}, "leave out --test-share"),
        ({"split": None, "test": birds().drop(columns="tint")}, "no column 'tint'"),
        ({"split": None, "test": birds().assign(label="yes.")}, "--relabel"),
        ({"metric": "auc"}, "No validation group"),
        ({"metric": "selection_rate"}, "has neither"),
        ({"fail_under": 80}, "out of range"),
        ({"missing_pred": "drop"}, "--missing-pred"),
        ({"save_model": "model.pkl"}, "ending in .skops"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        train(**options)


@pytest.mark.parametrize(
    ("make", "model", "rate", "target"),
    [(coloured_digits, "mlp", 0.01, 0.80), (core_and_spurious, "linear", 0.001, 0.76)],
)
def test_the_reference_tasks_on_a_short_grid(make, model, rate, target):
    """The full grids and five seeds are in benchmarks/accuracy/train.py."""
    grid = {"learning_rate": rate, "l2": 0.01, "first_epochs": [1, 2], "upweight": [0, 50]}
    options = {"by": "attribute,label", "model": model, "hidden": None, "epochs": 30}
    methods = ["erm", "jtt", "group-dro", "dfr"]
    found = by_name(train(make(1), **options, method=methods, grid=grid | {"eta": 0.01}))
    assert worst(found.pop("erm")) < target - 0.05
    assert min(map(worst, found.values())) > target - 0.02
    assert found["jtt"]["gap_closed"] > 0.75


def test_adult(shared_data):
    files = shared_data / "adult"
    report = shiftaudit.train(
        files / "adult.data",
        test=files / "adult.test",
        method=["erm", "reweight"],
        **ADULT | QUICK | {"grid": {"learning_rate": 0.001, "l2": 1e-4}, "hidden": 64},
    )
    found = by_name(report)
    assert report.result.chosen == "reweight"
    assert worst(found["reweight"]) > max(0.76, worst(found["erm"]) + 0.12)
    assert sorted(group["n"] for group in found["erm"]["test"]["groups"]) == [590, 3256, 4831, 7604]
    assert found["reweight"]["calibration"]["predicted"] > 0.3


def test_a_group_too_small_to_be_tested_fails_the_gate():
    table = birds()
    table.loc[0, "background"] = "ice"
    options = {"by": "background", "split": None, "fail_under": 0.1, "repeats": 2}

    (gate,) = train(table, **options).to_dict()["gates"]

    assert not gate["passed"]
    assert "background=ice" in gate["reason"]
    assert train(table, **options, min_size=2).to_dict()["passed"]


def test_a_group_that_the_given_test_rows_lack_is_named():
    table = birds().query("split != 'test' or background == 'land'")

    notes = train(table, by="background").to_dict()["notes"]

    assert any("test rows lack 'background=water'" in note for note in notes)


def test_leaks_are_refused_or_named():
    table = birds()

    with pytest.raises(InputError, match="are also training rows"):
        train(table, split=None, test=table[:300])
    notes = train(table.assign(swims=table.label == "yes")).to_dict()["notes"]
    assert any("one feature alone: 'swims'" in note for note in notes)


def test_unlabelled_rows_make_no_class_but_their_group_is_untested():
    table = birds()
    table["label"] = table.label.where(table.index >= 50)
    table.loc[:49, "background"] = "ice"

    assert train(table, fail_under=0).to_dict()["passed"]
    assert not train(table, by="background", fail_under=0).to_dict()["passed"]


def test_no_share_is_given_of_a_gap_within_noise():
    table = birds().assign(background=np.resize(["a", "b", "b", "a", "a", "b", "a"], 1500))
    report = train(table, method=["erm", "reweight", "group-dro"], exclude="tint")
    found = by_name(report)
    assert worst(found["group-dro"]) != worst(found["erm"])
    assert [method["gap_closed"] for method in found.values()] == [None] * 3
    assert "more than noise" in notes(report)
