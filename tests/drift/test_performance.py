"""Performance is watched apart from the inputs, and each has its own gate."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score

from tests.drift.helpers import drift, stream, with_faults


def relabelled(frame):
    """The inputs and the predictions stay as they were, and the truth moves."""
    flipped = (frame.lot >= 20) & (frame.index % 3 == 0)
    return frame.assign(y_true=frame.y_true.mask(flipped, 1 - frame.y_true))


def test_a_fall_in_performance_is_not_input_drift(cli):
    frame = relabelled(stream())
    frame.to_csv("log.csv", index=False)
    assert cli("drift", "log.csv", "--batch", "lot", "--fail-on", "inputs").code == 0
    run = cli("drift", "log.csv", "--batch", "lot", "--fail-on", "performance", "--json")
    result = run.json["result"]
    assert (run.code, result["first_alarm"]) == (1, None)
    assert result["first_performance_alarm"] in ("20", "21")
    expected = [accuracy_score(lot.y_true, lot.y_pred) for _, lot in frame.groupby("lot")]
    found = [batch["metrics"]["accuracy"]["value"] for batch in result["batches"]]
    assert found == pytest.approx(expected[10:])


def test_input_drift_is_not_a_fall_in_performance():
    frame = stream()
    report = drift(
        frame.assign(x=frame.x + 3 * (frame.lot >= 20)), fail_on=["inputs", "performance"]
    )
    assert [gate["passed"] for gate in report["gates"]] == [False, True]


def test_an_improvement_is_no_alarm():
    frame = stream(rows=400)
    frame["y_pred"] = frame.y_pred.mask(frame.lot >= 20, frame.y_true)
    assert drift(frame)["result"]["first_performance_alarm"] is None


def test_a_failing_group_is_named_unless_it_is_ignored():
    frame = with_faults(stream())
    result = drift(frame, by="site")["result"]
    last = frame[(frame.lot == 29) & (frame.site == "b")]
    assert result["falls"][0]["key"] == {"site": "b"}
    assert result["batches"][-1]["worst"]["value"] == pytest.approx(
        (last.y_true == last.y_pred).mean()
    )
    ignoring = drift(frame, by="site", ignore_group="site=b")["result"]
    assert {"site": "b"} not in [fall["key"] for fall in ignoring["falls"]]


def test_a_new_group_is_held_to_the_references_worst():
    frame = stream(rows=400)
    new = (frame.lot >= 20) & (frame.index % 40 == 0)
    frame.loc[new, "site"] = "z"
    assert not drift(frame, by="site")["result"]["falls"]
    frame.loc[new, "y_pred"] = 1 - frame.y_true
    assert drift(frame, by="site")["result"]["falls"][0]["key"] is None


def test_batches_without_labels_are_watched_and_not_scored():
    frame = stream()
    report = drift(frame.assign(y_true=frame.y_true.where(frame.lot < 25)))
    batches = report["result"]["batches"]
    assert [bool(batch["metrics"]) for batch in batches] == [True] * 15 + [False] * 5
    assert all(batch["level"] is not None for batch in batches)


def test_the_gate_fails_when_no_batch_could_be_judged():
    frame = stream()
    report = drift(frame.assign(y_true=frame.y_true.where(frame.lot < 10)), fail_on="performance")
    assert not report["passed"]
    assert "could not be judged" in report["gates"][0]["reason"]


def test_the_gate_fails_when_the_metric_is_no_longer_defined():
    frame = stream()
    frame.loc[frame.lot >= 25, "y_true"] = 0
    report = drift(frame, metric="recall", fail_on="performance")
    assert "recall is undefined in batch 29" in report["gates"][0]["reason"]


def test_a_log_of_scores_alone_is_watched():
    random = np.random.default_rng(0)
    scores = random.beta(np.repeat([2, 4], [2000, 1000]), 4)
    [moved] = drift({"y_score": scores}, batch_size=100)["result"]["moved"]
    assert (moved["column"], moved["of_model"]) == ("y_score", True)


def test_a_reference_without_predictions_leaves_performance_to_start_itself():
    report = drift(relabelled(stream()), reference=stream(seed=1).drop(columns="y_pred"))
    assert report["result"]["first_performance_alarm"] in ("20", "21")
    assert report["result"]["columns"] == ["x", "site"]


def test_a_fitted_model_is_used_as_it_is_even_without_labels():
    frame = with_faults(stream())[["lot", "x"]]
    model = LinearRegression().fit(frame[["x"]], 3 * frame.x)
    moved = {each["column"]: each for each in drift(frame, model=model)["result"]["moved"]}
    assert moved["(prediction)"]["changes"][0]["reference"] == pytest.approx(
        3 * frame.x[:1000].mean()
    )


def test_a_built_in_model_is_scored_out_of_fold_on_the_reference():
    frame = stream(batches=12, rows=40).drop(columns="y_pred")
    reference = drift(frame, model="forest")["result"]["reference"]
    assert reference["metrics"]["accuracy"]["value"] == pytest.approx(0.5, abs=0.1)


def test_air_quality_errors_are_reproduced_and_raise_an_alarm(shared_data):
    result = drift(
        shared_data / "air_quality" / "AirQualityUCI.csv",
        time="Date,Time",
        every="1mo",
        reference_batches=2,
        na="-200",
        label="CO(GT)",
        features="PT08*,T,RH,AH",
        model="linear",
    )["result"]
    rmse = [each["metrics"]["rmse"]["value"] for each in (result["reference"], *result["batches"])]
    expected = [0.3044, 0.3690, 0.3491, 0.4314, 0.5017, 0.5474, 0.4563, 0.9243, 1.0126, 0.7730]
    assert rmse == pytest.approx([*expected, 0.8114, 0.8157, 0.9726], abs=1e-4)
    assert result["first_performance_alarm"] in ("2004-11", "2004-12")


def test_the_page_names_the_alarms_and_what_holds_past_the_horizon(cli):
    with_faults(stream()).to_csv("log.csv", index=False)
    run = cli(
        "drift", "log.csv", "--batch", "lot", "--by", "site", "--horizon", 10, "--all-monitors"
    )
    for words in ("the mean of x went from", "accuracy for site=b", "each further 10 (10% so far)"):
        assert words in run.text
