"""Curves against closed forms, and against a plain loop over scikit-learn."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.accuracy.corrupt import coverage, wine_errors
from shiftaudit.audits.corrupt import canvas, subject, tracing
from shiftaudit.audits.corrupt.linear import LinearScores
from tests.corrupt.helpers import (
    SLOPES,
    curve_of,
    line,
    on_a_line,
    run,
    sign_of_a,
    two_classes,
    values,
)


def test_the_wine_noise_curve_follows_its_formula(shared_data):
    found = wine_errors(shared_data / "wine" / "winequality-white.csv", seeds=[0])

    expected = {0: 0.7527, 0.25: 0.7873, 0.5: 0.8830, 1: 1.1912, 2: 1.9941}
    assert {s: formula for s, (formula, _) in found.items()} == pytest.approx(expected, abs=1e-4)
    assert {s: ours[0] for s, (_, ours) in found.items()} == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("features", [["a"], ["b"], ["a", "b", "idle"]])
def test_offset_and_gain_follow_their_closed_forms(features):
    test, training = on_a_line(), on_a_line(seed=1)
    report = run(test, model=line, fit_on=training, corruption=["offset", "gain"], metric="mse")

    error = line(test) - test.y_true
    per_sd = sum(SLOPES[name] * training[name].std(ddof=0) for name in features)
    part = sum(SLOPES[name] * test[name] for name in features)
    offset, gain = (values(curve_of(report, name, *features)) for name in ("offset", "gain"))
    assert min(offset) == -max(offset) == -5 and min(gain) == -max(gain)
    clean = (error**2).mean()
    assert offset == pytest.approx(
        {s: clean + 2 * s * per_sd * error.mean() + (s * per_sd) ** 2 for s in offset}
    )
    assert gain == pytest.approx(
        {g: clean + 2 * g * (error * part).mean() + g**2 * (part**2).mean() for g in gain}
    )


def test_noise_counts_in_multiples_of_the_spec():
    report = run(on_a_line(), model=line, corruption="noise", spec={"a": 0.2}, metric="mse")

    found = values(curve_of(report, "noise", "a"))
    assert {1, 2, 5} <= found.keys()
    assert found == pytest.approx({s: found[0] + (3 * 0.2 * s) ** 2 for s in found}, rel=0.05)
    units = [curve["unit"] for curve in report["result"]["curves"]]
    assert units == ["spec", "sd", "sd", "spec or sd"]


def test_an_ignored_feature_has_flat_curves_and_ranks_last():
    table = on_a_line()
    model = LinearRegression().fit(table[list(SLOPES)], table.y_true)
    model.coef_[2] = 0
    result = run(table, model=model, repeats=3)["result"]

    idle = [curve for curve in result["curves"] if curve["features"] == ["idle"]]
    assert len(idle) == 5
    for curve in idle:
        assert set(values(curve).values()) == {result["clean"]["metrics"]["rmse"]["value"]}
        assert (curve["knee"], curve["area_lost"]) == (None, 0)
    assert [each["sensor"] for each in result["sensors"]] == ["a", "b", "idle"]


def test_the_table_is_never_changed_even_by_a_model_that_writes_to_its_input():
    table = on_a_line(100)
    before = table.copy(deep=True)

    def scribbler(frame):
        answers = line(frame)
        frame.iloc[:, :] = 99.0
        return answers

    def in_place(frame, strength, random):
        frame += strength
        return frame

    options = {"corruption": ["missing", "noise", "gain", in_place], "repeats": 2}
    found = run(table, model=scribbler, **options)["result"]

    pd.testing.assert_frame_equal(table, before)
    assert found == run(table, model=line, **options)["result"]


def test_knee_and_area_of_a_straight_curve():
    table = on_a_line().assign(y_true=lambda frame: line(frame) - 0.3)
    options = {"corruption": "offset", "spec": "a=1", "metric": "bias", "strengths": [0.1, 1]}
    report = run(table, model=line, tolerance=0.6, **options)

    # The bias is 0.3 + 3s: it is 0.9 in size at s = 0.2 and at s = -0.4.
    curve = curve_of(report, "offset", "a")
    assert curve["knee"] == pytest.approx(0.2)
    assert curve["area_lost"] == pytest.approx((0.9 * 2.4 / 2 + 1 * 3 / 2) / 2)
    assert curve_of(run(table, model=line, tolerance=50, **options), "offset", "a")["knee"] is None
    relative = run(table, model=line, tolerance="100%", **options)
    assert curve_of(relative, "offset", "a")["knee"] == pytest.approx(0.1)


def test_scores_match_a_plain_loop_with_weights():
    table = two_classes().assign(w=np.random.default_rng(1).random(600))
    inputs = table[["a", "b"]]
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(inputs, table.y_true)
    metrics = ["accuracy", "auc", "log_loss"]
    report = run(table, model=model, weight="w", corruption="gain", metric=metrics)

    for point in curve_of(report, "gain", "b")["points"]:
        damaged = inputs.assign(b=inputs.b * (1 + point["strength"]))
        chance, weights = model.predict_proba(damaged)[:, 1], {"sample_weight": table.w}
        assert [point["metrics"][name]["value"] for name in metrics] == pytest.approx(
            [
                accuracy_score(table.y_true, model.predict(damaged), **weights),
                roc_auc_score(table.y_true, chance, **weights),
                log_loss(table.y_true, chance, **weights),
            ]
        )


def all_values(report):
    return [
        point["metrics"][name][part]
        for curve in report["result"]["curves"]
        for point in curve["points"]
        for name in point["metrics"]
        for part in ("value", "low", "high")
    ]


@pytest.mark.parametrize("tiny_calls", [False, True])
def test_batching_and_skipping_rows_changes_nothing(monkeypatch, tiny_calls):
    table = two_classes(200).drop(columns="site")
    model = LogisticRegression().fit(table[["a", "b"]], table.y_true)
    options = {"repeats": 2, "metric": ["brier", "accuracy"], "strengths": [0.2, 0.9]}
    whole = run(table, model=lambda frame: model.predict_proba(frame), **options)
    if tiny_calls:
        monkeypatch.setattr(subject, "_VALUES_A_CALL", 0)
        monkeypatch.setattr(subject, "_FEWEST_ROWS_A_CALL", 150)
        monkeypatch.setattr(tracing, "_ROWS_TOGETHER", 600)

    assert all_values(run(table, model=model, **options)) == pytest.approx(all_values(whole))
    monkeypatch.setattr(canvas, "_MOST_VALUES", 0)
    assert all_values(run(table, model=model, **options)) == pytest.approx(all_values(whole))


def doubled_in_place(frame):
    frame.iloc[:, 0] *= 2
    return frame


@pytest.mark.parametrize(
    "step", [StandardScaler(copy=False), FunctionTransformer(doubled_in_place)]
)
def test_a_pipeline_that_writes_to_its_input_spoils_no_later_curve(step):
    table = on_a_line(100)
    model = make_pipeline(step, LinearRegression()).fit(table[list(SLOPES)].copy(), table.y_true)
    options = {"corruption": "noise,missing", "repeats": 1}

    whole = run(table, model=lambda frame: model.predict(frame), **options)
    assert all_values(run(table, model=model, **options)) == pytest.approx(all_values(whole))


def test_a_pipeline_that_looks_across_rows_is_given_whole_tables():
    table = on_a_line()
    inputs = table[list(SLOPES)]
    centring = FunctionTransformer(lambda frame: frame - frame.mean())
    model = make_pipeline(centring, LinearRegression()).fit(inputs, table.y_true)

    found = values(curve_of(run(table, model=model, corruption="offset"), "offset", "a"))

    assert list(found.values()) == pytest.approx([found[0]] * len(found))


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_linear_shortcut_changes_nothing(monkeypatch, classes):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 6)), columns=list("abcdef"))
    total = table.sum(axis=1)
    table["y_true"] = pd.qcut(total, classes, labels=False) if classes else total
    table["kind"] = rng.choice(list("xyz"), 200)
    table.loc[::7, "a"] = np.nan
    options = {"corruption": ["missing", "swap", "noise"], "strengths": 0.5, "repeats": 1}
    options |= {"impute": "none", "metric": "log_loss" if classes else "rmse"}
    short = run(table, **options)
    monkeypatch.setattr(LinearScores, "reduced_to", lambda self, _: (self.fitted, self.features))

    assert all_values(short) == pytest.approx(all_values(run(table, **options)))


def test_the_worst_group_has_its_own_curve_and_gives_way_first():
    table = two_classes()
    report = run(table, model=sign_of_a, by="site", corruption="offset", corrupt_features="a")

    curve = curve_of(report, "offset", "a")
    for point in curve["points"]:
        moved = table.a + point["strength"] * table.a.std(ddof=0)
        by_site = ((moved > 0) == table.y_true).groupby(table.site).mean()
        assert point["worst"]["value"] == pytest.approx(by_site.min())
        assert by_site[point["worst"]["key"]["site"]] == by_site.min()
        assert point["worst"]["low"] <= by_site.min() <= point["worst"]["high"]
    assert abs(curve["worst_group"]["knee"]) < abs(curve["knee"])


def test_more_draws_do_not_narrow_the_interval_as_more_rows_would():
    def width(repeats):
        report = run(on_a_line(), model=line, corruption="noise", strengths=0.01, repeats=repeats)
        point = curve_of(report, "noise", "a")["points"][1]
        assert point["n"] == 400
        return point["metrics"]["rmse"]["high"] - point["metrics"]["rmse"]["low"]

    assert width(10) == pytest.approx(width(1), rel=0.05)


def test_intervals_cover_the_true_curve():
    assert min(coverage(rows=200, trials=40, repeats=3).values()) >= 0.85


def test_numbers_depend_on_the_seed_alone():
    table = two_classes(200)
    model = RandomForestClassifier(3, random_state=0).fit(table[["a", "b"]], table.y_true)
    options = {"model": model, "corruption": ["noise", "spike"], "repeats": 2, "by": "site"}
    report = run(table, jobs=1, **options)

    assert run(table, jobs=3, **options) == report
    assert all_values(run(table, seed=1, **options)) != all_values(report)
    narrowed = run(table, corrupt_features="a", **options)
    assert curve_of(narrowed, "noise", "a") == curve_of(report, "noise", "a")


def test_memory_does_not_grow_with_the_number_of_curves():
    table = on_a_line(50_000)

    def peak(corruptions):
        shifts = {f"shift {i}": lambda frame, step, _: frame + step for i in range(corruptions)}
        tracemalloc.start()
        run(table, model=line, corruption=shifts, strengths=1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    few = peak(1)
    assert peak(8) < 1.05 * few


def test_a_cluster_gives_the_same_numbers():
    distributed = pytest.importorskip("distributed")
    options = {"by": "site", "strengths": 0.5, "repeats": 2, "impute": "last"}
    settings = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        remote = run(two_classes(), scheduler=cluster.scheduler_address, **options)

    assert remote == run(two_classes(), **options)


def test_a_small_spec_or_a_failure_does_not_hide_the_sensor_that_matters():
    def fussy(frame):
        if frame["a"].abs().max() > 8:
            raise ValueError("out of range")
        return line(frame)

    options = {"corruption": "noise,offset,missing", "repeats": 1}
    for more in ({"model": line, "spec": "a=0.01"}, {"model": fussy}):
        sensors = run(on_a_line(), **options, **more)["result"]["sensors"]
        assert [each["sensor"] for each in sensors] == ["a", "b", "idle"]


def test_the_knee_of_a_bias_is_set_by_the_spread_of_the_errors():
    table = on_a_line()
    result = run(table, model=line, metric="bias", corruption="offset")["result"]

    assert result["tolerance"] == pytest.approx(0.1 * (line(table) - table.y_true).std(), rel=0.01)
