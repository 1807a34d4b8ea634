"""What raises an input alarm, and how it is explained."""

import numpy as np
import pandas as pd
import pytest

from tests.drift.helpers import drift, inputs, labels


def first_change(report):
    [moved] = report["result"]["moved"]
    return moved, moved["changes"][0]


def test_a_step_is_named_with_its_start_and_its_size_in_own_units():
    frame = inputs()
    frame.loc[frame.lot >= 20, "x"] += 2
    report = drift(frame)
    moved, change = first_change(report)
    assert (moved["column"], change["aspect"], moved["ongoing"]) == ("x", "mean", True)
    assert report["result"]["first_alarm"] in ("20", "21")
    assert moved["likely_start"] in ("19", "20")
    assert change["reference"] == pytest.approx(frame.x[:1000].mean())
    assert change["values"] == pytest.approx(frame.groupby("lot").x.mean()[10:].tolist())
    assert all(batch["alarm"] for batch in report["result"]["batches"][12:])


def test_an_alarm_ends_after_its_cause_does():
    frame = inputs(batches=50)
    frame.loc[frame.lot.between(20, 29), "x"] += 4
    report = drift(frame)
    assert not first_change(report)[0]["ongoing"]
    assert not any(batch["alarm"] for batch in report["result"]["batches"][28:])


@pytest.mark.parametrize(
    ("aspect", "damage", "expected"),
    [
        ("spread", lambda x: 25 + (x - 25) / 2, 1),
        ("missing", lambda x: x.mask(np.arange(len(x)) % 2 == 0), 0.5),
        ("missing", lambda x: x * np.nan, 1),
    ],
)
def test_spread_and_missingness_have_their_own_streams(aspect, damage, expected):
    frame = inputs()
    frame.loc[frame.lot >= 20, "x"] = damage(frame.x[frame.lot >= 20])
    change = first_change(drift(frame))[1]
    assert (change["aspect"], change["at_alarm"]) == (aspect, pytest.approx(expected, rel=0.2))


def test_one_new_category_is_noted_and_many_are_an_alarm():
    frame = inputs(rows=400)
    frame.loc[len(frame) - 1, "site"] = "z"
    report = drift(frame)
    assert report["result"]["first_alarm"] is None
    assert any("'z' in 'site'" in note for note in report["notes"])
    frame.loc[(frame.lot >= 20) & (frame.index % 10 < 3), "site"] = "z"
    change = first_change(drift(frame))[1]
    assert (change["aspect"], change["categories"], change["at_alarm"]) == ("new", ["z"], 0.3)


def test_a_column_that_is_rarely_missing_raises_no_alarm():
    frame = inputs(batches=110, rows=200)
    frame.loc[np.random.default_rng(1).random(len(frame)) < 0.001, "x"] = np.nan
    assert drift(frame)["result"]["first_alarm"] is None


def test_a_large_step_straight_after_three_reference_batches_is_an_alarm():
    frame = inputs(batches=5, rows=200)
    frame.loc[frame.lot >= 3, "x"] += 6
    assert drift(frame, reference_batches=3)["result"]["first_alarm"] in ("3", "4")


@pytest.mark.parametrize("seed", range(5))
def test_three_rows_left_over_raise_no_alarm(seed):
    frame = inputs(seed=seed)[["x"]][:1003]
    result = drift(frame, batch_size=200)["result"]
    assert ([batch["n"] for batch in result["batches"]], result["first_alarm"]) == (
        [200, 200, 200, 3],
        None,
    )


def test_a_constant_column_alarms_only_when_it_moves():
    frame = inputs().assign(x=1.5)
    assert drift(frame)["result"]["first_alarm"] is None
    frame.loc[frame.lot >= 20, "x"] = 1.6
    assert first_change(drift(frame))[1]["at_alarm"] == pytest.approx(1.6)


def test_saving_as_float32_is_no_change():
    frame = inputs().assign(x=lambda frame: (frame.x / 20).round(1))
    late = frame.lot >= 20
    frame.loc[late, "x"] = frame.x[late].astype("float32").astype(float)
    assert drift(frame)["result"]["first_alarm"] is None


def test_a_negligible_shift_in_huge_batches_is_no_alarm_unless_asked_for():
    values = np.random.default_rng(0).normal(size=(20, 50_000))
    values[10:] += 0.02
    table = {"x": values.ravel()}
    assert drift(table, batch_size=50_000)["result"]["first_alarm"] is None
    assert drift(table, batch_size=50_000, min_change=0)["result"]["first_alarm"] is not None


def test_each_place_of_an_embedding_is_watched():
    vectors = np.random.default_rng(0).normal(size=(3000, 3))
    vectors[2000:, 1] += 1
    report = drift(pd.DataFrame({"embedding": list(vectors)}), batch_size=100)
    assert first_change(report)[0]["column"] == "embedding[1]"


def test_a_reference_table_needs_no_batch_column():
    frame = inputs(batches=6, seed=1)
    frame.loc[frame.lot >= 4, "x"] += 4
    report = drift(frame, reference=inputs().drop(columns="lot"))
    assert (labels(report), report["result"]["columns"]) == (list("012345"), ["x", "site"])
    assert report["result"]["first_alarm"] in ("4", "5")


def test_a_seasonal_column_is_named_as_such():
    frame = inputs(batches=70)
    frame["x"] += np.sin(frame.lot / 1.3) + 9 * (frame.lot >= 60)
    assert any("Seasonal before the alarm: 'x'" in note for note in drift(frame)["notes"])


def test_all_monitors_show_what_each_would_have_done():
    frame = inputs(batches=60, rows=400)
    frame["x"] += np.random.default_rng(0).normal(0, 0.3, 60)[frame.lot]
    outcomes = {m["monitor"]: m for m in drift(frame, all_monitors=True)["result"]["monitors"]}
    assert outcomes["cusum"]["alarms"] == 0 < outcomes["bonferroni"]["alarms"]
    for name, outcome in outcomes.items():
        assert drift(frame, monitor=name)["result"]["monitors"] == [outcome]
