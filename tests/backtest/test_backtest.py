"""Policies against a plain loop of scikit-learn fits, and what each is allowed to know."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

import shiftaudit
from shiftaudit import InputError

DAYS, ROWS = 24, 48
DAILY = {"time": "at", "every": "1d", "features": "x", "reference_batches": 6}


def history(slope_from=12, moved_from=DAYS):
    random = np.random.default_rng(0)
    day = np.arange(DAYS * ROWS) // ROWS
    x = random.normal(size=len(day)) + 3 * (day >= moved_from)
    return pd.DataFrame(
        {
            "at": pd.date_range("2024-01-01", periods=len(day), freq="30min"),
            "day": day,
            "x": x,
            "target": np.where(day >= slope_from, 3, 1) * x + random.normal(0, 0.3, len(day)),
        }
    )


def policies(frame, **options):
    result = shiftaudit.backtest(frame, **DAILY | options).to_dict()["result"]
    return {policy["policy"]: policy for policy in result["policies"]}


def rmse(scored):
    return scored["metrics"]["rmse"]["value"]


def refit_days(policy):
    return [int(refit["period"][-2:]) - 1 for refit in policy["comparisons"]]


@pytest.mark.parametrize(
    ("train_on", "weigh"),
    [
        ("all", lambda age: 1 + 0 * age),
        ("window=4", lambda age: 1.0 * (age < 4)),
        ("window=4d", lambda age: 1.0 * (age < 4)),
        ("decay=2", lambda age: 0.5 ** (age / 2)),
    ],
)
@pytest.mark.parametrize("delay", [2, "2d"])
def test_a_schedule_matches_a_plain_loop(train_on, weigh, delay):
    frame = history()
    options = {"retrain": "every=3d", "train_on": train_on, "label_delay": delay}
    policy = policies(frame, model=LinearRegression(), **options)[f"every=3d, {train_on}"]

    predicted, old, model = [], [], None
    for day in range(6, DAYS, 3):
        known, served = frame[frame.day < day - 2], frame[frame.day.between(day, day + 2)]
        weights = weigh(day - 3 - known.day) if model else None
        old += (
            [root_mean_squared_error(served.target, model.predict(served[["x"]]))] if model else []
        )
        model = LinearRegression().fit(known[["x"]], known.target, sample_weight=weights)
        predicted += list(model.predict(served[["x"]]))
    replayed = frame[frame.day >= 6].assign(square=lambda rows: (rows.target - predicted) ** 2)
    assert rmse(policy["overall"]) == pytest.approx(replayed.square.mean() ** 0.5)
    assert policy["worst"]["rmse"]["value"] == pytest.approx(
        replayed.groupby("day").square.mean().max() ** 0.5
    )
    assert policy["refits"] == 5
    assert [refit["old"]["value"] for refit in policy["comparisons"]] == pytest.approx(old)


class Clairvoyant(RegressorMixin, BaseEstimator):
    """Its one feature is the time in days. It predicts how old its newest label is."""

    def fit(self, features, target, sample_weight=None):
        self.newest_ = features.x.max()
        return self

    def predict(self, features):
        return features.x.to_numpy() - self.newest_


@pytest.mark.parametrize(("delay", "days"), [(None, 0), (3, 3), ("36h", 1.5)])
def test_no_model_is_fitted_on_a_label_that_has_not_arrived(delay, days):
    frame = history().assign(x=np.arange(DAYS * ROWS) / ROWS).sample(frac=1, random_state=0)
    policies(frame, model=Clairvoyant(), label_delay=delay, write_rows="rows.parquet")
    rows = pd.read_parquet("rows.parquet")
    into_the_day = frame.x.to_numpy()[rows.row] % 1
    ages = rows.drop(columns=["row", "period", "y_true"]).sub(into_the_day, axis=0)
    assert ages.shape[1] == 13
    assert ages.min().min() == pytest.approx(days + 1 / ROWS)


@pytest.mark.parametrize("day", [13, 16, 20])
def test_no_decision_depends_on_a_label_that_has_not_arrived(day):
    """Whatever becomes of the labels still on their way, no prediction so far changes."""
    frame = history(moved_from=9)
    spoilt = frame.assign(target=frame.target.mask(frame.day >= day - 2, -50.5 * frame.target))
    predictions = []
    for table in (frame, spoilt):
        policies(table, label_delay="2d", write_rows="rows.parquet")
        predictions.append(pd.read_parquet("rows.parquet").drop(columns="y_true"))
    so_far = (day + 1 - 6) * ROWS
    pd.testing.assert_frame_equal(predictions[0][:so_far], predictions[1][:so_far])
    assert not predictions[0].equals(predictions[1])


def test_a_drop_triggers_once_its_labels_arrive_and_unmoved_inputs_never_do():
    found = policies(
        history(), train_on="window=2", label_delay=2, retrain=["drift", "drop", "drop=1"]
    )
    assert refit_days(found["drop=1, window=2"])[0] == 15
    assert refit_days(found["drop, window=2"])[0] in (15, 16)
    assert found["drift, window=2"]["refits"] == 0
    assert found["drop=1, window=2"]["p_better"] < 0.001 < found["drift, window=2"]["p_better"]
    assert rmse(found["drop, window=2"]["overall"]) < 0.7 * rmse(found["never"]["overall"])


def test_lasting_drift_triggers_and_one_odd_batch_does_not():
    lasting = policies(history(DAYS, moved_from=12), retrain="drift", train_on="all")["drift, all"]
    assert refit_days(lasting)[0] in (15, 16)
    frame = history(DAYS)
    frame.loc[frame.day == 12, "x"] += 9
    assert policies(frame, retrain="drift", train_on="all")["drift, all"]["refits"] == 0


def test_a_refit_that_made_things_worse_is_marked(cli):
    frame = history(DAYS)
    frame.loc[frame.day == 11, "target"] *= -1
    policy = policies(frame, retrain="every=6", train_on="window=1")["every=6, window=1"]
    assert [refit["worse"] for refit in policy["comparisons"]] == [True, False]
    assert [refit["p_worse"] < 0.05 for refit in policy["comparisons"]] == [True, False]
    frame.to_csv("log.csv", index=False)
    options = (
        "--batch",
        "day",
        "--reference-batches",
        6,
        "--retrain",
        "every=6",
        "--train-on",
        "window=1",
    )
    assert "No policy beat never retraining" in cli("backtest", "log.csv", *options).text


def test_a_refit_that_fails_leaves_the_old_model_and_says_so():
    frame = history(DAYS)
    frame["target"] = ((frame.x > 0) & (frame.day != 11)).astype(int)
    report = shiftaudit.backtest(frame, **DAILY, retrain="every=6", train_on="window=1").to_dict()
    assert sorted(policy["refits"] for policy in report["result"]["policies"]) == [0, 1]
    assert any("1 refit failed" in note for note in report["notes"])


def test_groups_and_missing_labels():
    frame = history().assign(site=lambda rows: np.where(rows.x > 1, "far", "near"))
    frame.loc[frame.day.isin([8, 23]), "target"] = np.nan
    never = policies(frame, by="site")["never"]
    assert (len(never["groups"]), never["worst_group"]["key"]) == (16, {"site": "far"})


def test_the_numbers_do_not_depend_on_jobs():
    assert policies(history(), jobs=1) == policies(history(), jobs=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"retrain": "drfit"}, "Did you mean 'drift'"),
        ({"train_on": "window=0"}, "longer than 0"),
        ({"retrain": "never", "train_on": "all"}, "does not refit"),
        ({"label_delay": "6d"}, "shorten --label-delay"),
        ({"time": None, "every": None, "batch": "day", "label_delay": "1d"}, "number of batches"),
        ({"model": np.sin}, "no fit method"),
        ({"pred": "x"}, "its own predictions"),
    ],
)
def test_bad_usage_names_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        policies(history(), **options)


def test_retraining_gains_on_bike_rentals_in_2012(shared_data):
    found = policies(
        shared_data / "bike" / "hour.csv",
        time="dteday",
        every="1mo",
        reference_batches=12,
        label="cnt",
        task="regression",
        features=None,
        exclude="casual,registered,yr",
        retrain="every=1mo",
        train_on="window=3mo",
    )
    assert rmse(found["never"]["overall"]) == pytest.approx(192.338, abs=1e-3)
    assert rmse(found["every=1mo, window=3mo"]["overall"]) < 180
