"""Streams that must not pass for quiet ones."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from shiftaudit import InputError
from tests.drift.helpers import drift, inputs, stream


@pytest.mark.parametrize(("step", "passes"), [(0, True), (6, False)])
def test_a_single_batch_far_from_the_reference_fails(step, passes):
    today = inputs(batches=1, seed=1)
    report = drift(
        today.assign(x=today.x + step), reference=inputs(batches=10), fail_on="inputs", alpha=0.001
    )
    assert report["result"]["first_alarm"] is None
    assert report["passed"] is passes


def test_a_feature_that_the_stream_has_lost_is_an_error():
    today = inputs(seed=1).drop(columns="site")
    with pytest.raises(InputError, match="do not both have 'site'"):
        drift(today, reference=inputs())
    assert drift(today, reference=inputs(), exclude="site")["result"]["columns"] == ["x"]


def test_rows_with_no_feature_are_not_scored_unless_they_are_an_outage():
    table = stream(batches=16)[["lot", "x"]]
    table["y"] = table.x + np.random.default_rng(1).normal(0, 0.1, len(table))
    table["x"] = table.x.mask(table.index % 10 == 0)
    options = {"model": "linear", "fail_on": "performance"}
    report = drift(table, **options)
    assert report["passed"]
    assert report["result"]["reference"]["metrics"]["rmse"]["value"] < 0.12
    assert "Watched but not scored: 160 rows with a label but no feature." in report["notes"]
    assert not drift(table.assign(x=table.x.mask(table.lot >= 13)), **options)["passed"]


def test_a_short_reference_with_labels_in_one_patch_still_shows_a_fall():
    table = stream(batches=4, rows=500)
    table["y_pred"] = table.y_pred.mask(table.lot >= 2, 1 - table.y_true)
    table["y_true"] = table.y_true.mask(table.index < 800)
    assert drift(table, reference_batches=2)["result"]["first_performance_alarm"] is not None


def labelled_until(lot):
    table = stream()
    day = pd.Timestamp("2024-03-01") + pd.to_timedelta(table.lot, "D")
    return table.assign(y_true=table.y_true.where(table.lot <= lot), day=day)


@pytest.mark.parametrize(
    ("latest", "delay", "passes"),
    [(26, None, True), (25, None, False), (15, 14, True), (14, 14, False), (28, 0, False)],
)
def test_labels_may_lag_but_not_stop(latest, delay, passes):
    report = drift(labelled_until(latest), fail_on="performance", label_delay=delay)
    assert report["passed"] is passes
    assert report["result"]["labels_stopped_after"] == (None if passes else str(latest))
    assert passes or f"{29 - latest} batch" in report["gates"][0]["reason"]


@pytest.mark.parametrize("delay", ["2w", timedelta(days=14), pd.Timedelta(hours=336)])
def test_the_label_delay_may_be_a_time(delay):
    options = {"time": "day", "every": pd.Timedelta(days=1), "exclude": "lot", "label_delay": delay}
    assert drift(labelled_until(15), fail_on="performance", **options)["passed"]
    assert not drift(labelled_until(14), fail_on="performance", **options)["passed"]
    with pytest.raises(InputError, match="as a number of batches"):
        drift(labelled_until(15), label_delay=delay)


@pytest.mark.parametrize("every", [timedelta(milliseconds=1500), timedelta(days=-1), ["1d"]])
def test_a_span_that_cannot_be_written_is_refused(every):
    with pytest.raises(InputError, match="--every takes"):
        drift(labelled_until(29), time="day", every=every)


def test_a_trickle_of_labels_is_not_enough():
    table = stream()
    few = table.y_true.where((table.lot < 24) | (table.index % 50 == 0))
    assert not drift(table.assign(y_true=few), fail_on="performance")["passed"]
    sampled = table.y_true.where((table.lot < 10) | (table.index % 20 == 0))
    assert drift(table.assign(y_true=sampled), fail_on="performance")["passed"]


def test_a_daily_job_fails_once_its_labels_are_overdue():
    table, options = stream(), {"state": "state", "fail_on": "performance"}
    assert drift(table[table.lot < 20], **options)["passed"]
    days = [table[table.lot == lot] for lot in range(20, 24)]
    verdicts = [drift(day.drop(columns="y_true"), **options)["passed"] for day in days]
    assert verdicts == [True, True, True, False]
    assert drift(days[0], **options)["passed"]


def seasonal():
    table = inputs(batches=13)
    swing = np.random.default_rng(1).uniform(0.2, 3, 13)[table.lot]
    return table.assign(x=(table.x - 25) * swing + 12 * np.sin(table.lot))


@pytest.mark.parametrize(
    ("value", "every", "passes"),
    [(9999, 1, False), (-9999, 5, False), (1.25, 1, False), (1e9, 100, True), (25, 5, True)],
)
def test_a_broken_sensor_alarms_however_much_it_usually_varies(value, every, passes):
    table = seasonal()
    table["x"] = table.x.mask((table.lot == 12) & (table.index % every == 0), value)
    report = drift(table, fail_on="inputs")
    assert report["result"]["first_alarm"] == (None if passes else "12")
    assert any(note.startswith("Stuck at one value") for note in report["notes"]) is not passes


def test_a_dry_day_and_a_column_that_is_one_value_a_batch_are_not_stuck():
    table = inputs(batches=13)
    wet = np.random.default_rng(1).random(len(table)) < np.where(table.lot % 2, 0.5, 0.05)
    rain = table.x.where(wet & (table.lot != 12), 0)
    report = drift(table.assign(rain=rain, x=np.sin(table.lot)))
    assert report["result"]["first_alarm"] is None


@pytest.mark.parametrize("growth", [0, 0.3])
def test_performance_that_moves_within_the_reference_is_named(growth):
    table = inputs(batches=12)
    error = np.random.default_rng(1).normal(size=len(table)) * (1 + growth * table.lot)
    notes = drift(table.assign(y_true=table.x, y_pred=table.x + error))["notes"]
    assert any("rmse already ranged" in note for note in notes) is bool(growth)


def by_the_minute(minutes):
    """Fifteen days, and so many minutes of the next."""
    rng, times = (
        np.random.default_rng(0),
        pd.date_range("2025-01-01", periods=15 * 1440 + minutes, freq="min"),
    )
    return pd.DataFrame({"time": times, "x": rng.normal(size=len(times))})


def test_a_slow_reading_is_not_stuck_in_a_batch_that_has_just_begun():
    table = by_the_minute(15)
    table["outside"] = np.random.default_rng(1).normal(15, 3, 400).repeat(60)[: len(table)]
    report = drift(table, time="time", every="1d")
    assert not any(note.startswith("Stuck") for note in report["notes"])


@pytest.mark.parametrize("minutes", [1, 60, 600, 1400])
@pytest.mark.parametrize(("lag", "passes"), [("3D", True), ("5D", False)])
def test_labels_on_time_pass_at_any_hour_of_the_day(minutes, lag, passes):
    table = by_the_minute(minutes)
    known = table.time <= table.time.max() - pd.Timedelta(lag)
    table = table.assign(
        y_pred=table.x, y_true=(table.x + table.x.shift(1, fill_value=0)).where(known)
    )
    report = drift(table, time="time", every="1d", reference_batches=5, label_delay="3d")
    assert (report["result"]["labels_stopped_after"] is None) is passes


def test_a_long_trickle_of_labels_does_not_become_the_usual():
    table = stream()
    few = table.y_true.where((table.lot < 13) | (table.index % 20 == 0))
    assert drift(table.assign(y_true=few))["result"]["labels_stopped_after"] == "12"
