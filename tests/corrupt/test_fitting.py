"""Models that are fitted here, loaded, or refitted on damaged copies."""

from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import shiftaudit
from shiftaudit import InputError
from tests.corrupt.helpers import SLOPES, curve_of, on_a_line, run, two_classes, values

ONE_POINT = {"corruption": "gain", "strengths": 0.1}


def test_a_built_in_model_is_fitted_on_the_training_table_alone():
    test, training = on_a_line(), on_a_line(30, seed=1)
    report = run(test, fit_on=training, where="a>1", **ONE_POINT)

    model = make_pipeline(StandardScaler(), Ridge()).fit(training[list(SLOPES)], training.y_true)
    kept = test[test.a > 1]
    expected = np.sqrt(np.mean((model.predict(kept[list(SLOPES)]) - kept.y_true) ** 2))
    assert report["result"]["clean"]["metrics"]["rmse"]["value"] == pytest.approx(expected)
    assert [(each["role"], each["rows"]) for each in report["inputs"]] == [
        ("data", 400),
        ("training", 30),
    ]


class Recorder:
    """Its one feature names the row."""

    def __init__(self, log):
        self.log = log

    def __sklearn_clone__(self):
        return self

    def __sklearn_is_fitted__(self):
        return False

    def fit(self, frame, labels):
        self.log["fit"] = set(frame.a)

    def predict(self, frame):
        self.log.setdefault("scored", set(frame.a))
        return np.zeros(len(frame))


def test_clusters_are_held_apart_whole():
    table, log = on_a_line(200).assign(unit=np.arange(200) // 10), {}
    run(table, model=Recorder(log), cluster="unit", test_share=0.25, **ONE_POINT)

    fitted, scored = (set(table.unit[table.a.isin(log[part])]) for part in ("fit", "scored"))
    assert (len(fitted), len(scored), fitted & scored) == (15, 5, set())


def test_the_latest_rows_are_held_apart_for_the_last_value():
    table, log = on_a_line(100).assign(step=np.arange(100)[::-1]), {}
    run(table, model=Recorder(log), impute="last", time="step", corruption="missing", repeats=1)

    assert log["scored"] == set(table.a[table.step >= 70])


def test_saved_and_imported_models_are_used_as_they_are(cli):
    table = on_a_line()
    table.to_csv("test.csv", index=False)
    model = LinearRegression().fit(table[list(SLOPES)], table.y_true + 10)
    skops.io.dump(model, "model.skops")
    Path("served.py").write_text("def predict(frame):\n    return 3 * frame.a - frame.b + 10\n")

    for name in ("model.skops", "served:predict"):
        done = cli("corrupt", "test.csv", "--model", name, "--corruption", "gain", "--json")
        assert done.json["result"]["clean"]["n"] == 400
        assert done.json["result"]["clean"]["metrics"]["rmse"]["value"] == pytest.approx(
            10, abs=0.3
        )


def test_a_robust_method_trains_on_the_groups():
    report = run(two_classes(), model="reweight", by="site", **ONE_POINT)

    assert report["result"]["groups"]["worst"]["accuracy"]["value"] > 0.85


def test_training_on_noise_shrinks_the_slope_as_theory_says():
    test, training = on_a_line(3000), on_a_line(3000, seed=1)
    options = {"features": "a", "corruption": ["noise", "gain"], "metric": "mse"}
    result = run(test, fit_on=training, augment="noise=1", strengths=[1, 2], **options)["result"]

    # Two of three copies have noise as large as the signal, so the slope 3 becomes 3 / (1 + 2/3).
    augmented, unexplained = result["augmented"], 4.25
    before, after = (values(curve_of(each, "noise", "a")) for each in (result, augmented))
    assert before == pytest.approx({s: unexplained + (3 * s) ** 2 for s in before}, rel=0.06)
    assert after == pytest.approx(
        {s: unexplained + 1.2**2 + (1.8 * s) ** 2 for s in after}, rel=0.06
    )
    assert (augmented["trained_on"], augmented["not_trained_on"]) == ({"noise": 1}, ["gain"])


def test_training_on_offsets_takes_both_directions():
    options = {"features": "a", "corruption": "offset", "strengths": 1, "metric": "bias"}
    result = run(on_a_line(3000), fit_on=on_a_line(3000, 1), augment="offset", **options)["result"]

    after = values(curve_of(result["augmented"], "offset", "a"))
    assert after == pytest.approx({-1: -1.8, 0: 0, 1: 1.8}, abs=0.2)


def test_rows_that_were_fitted_on_are_refused_or_noted():
    whole = on_a_line()

    with pytest.raises(InputError, match="100 of the 100 distinct test rows are also training"):
        run(whole[300:], fit_on=whole, **ONE_POINT)
    assert "30 of the 100" in " ".join(run(whole[300:], fit_on=whole[:330], **ONE_POINT)["notes"])


def test_rows_that_repeat_by_chance_are_no_leak():
    test, training = (two_classes(rows, rows).round({"a": 1, "b": 0}) for rows in (100, 5000))

    assert "also training" not in " ".join(run(test, fit_on=training, **ONE_POINT)["notes"])


def test_a_model_without_column_names_asks_for_its_features():
    table = on_a_line()
    model = Ridge().fit(table[["b", "a"]].to_numpy(), table.y_true)

    with pytest.raises(InputError, match=r"2 unnamed columns.*--features"):
        run(table, model=model, **ONE_POINT)


def test_a_regressor_of_whole_numbers_is_not_scored_as_a_classifier():
    table = on_a_line(300)
    table = table[["a", "b"]].assign(y_true=table.a.round().clip(-2, 2))
    for found in (
        shiftaudit.corrupt(table, model=Ridge(), corruption="noise", repeats=1).result.primary,
        shiftaudit.drift(table, model=Ridge(), batch_size=20).result.primary,
        shiftaudit.shift(table[:150], table[150:], model=Ridge()).result.performance.metric,
    ):
        assert found == "rmse"
