"""Cutting a table into batches, and refusing what cannot be cut."""

import numpy as np
import pandas as pd
import pytest

from shiftaudit import InputError
from tests.drift.helpers import drift, inputs, labels


def hourly(days=40):
    frame = inputs(batches=days, rows=24)[["x"]]
    return frame.assign(at=pd.date_range("2024-01-29", periods=len(frame), freq="h"))


def sizes(report):
    return [batch["n"] for batch in report["result"]["batches"]]


@pytest.mark.parametrize("name", ["{}", "lot {}", "2024-W{}"])
def test_labels_sort_by_their_numbers(name):
    frame = inputs(batches=13).sample(frac=1, random_state=0)
    report = drift(frame.assign(lot=frame.lot.map(name.format)), reference_batches=9)
    assert labels(report) == [name.format(number) for number in (9, 10, 11, 12)]


def test_labels_that_spell_no_order_keep_the_tables():
    names = ["Q3 2024", "Q4 2024", "Q1 2025", "Q2 2025"]
    frame = inputs(batches=4)
    report = drift(frame.assign(lot=np.array(names)[frame.lot]), reference_batches=1)
    assert labels(report) == names[1:]


def test_unsorted_times_give_the_same_result():
    options = {"time": "at", "every": "1d"}
    shuffled = hourly().sample(frac=1, random_state=0)
    assert drift(shuffled, **options)["result"] == drift(hourly(), **options)["result"]


def test_zones_are_brought_to_utc():
    frame = hourly()
    offsets = np.where(frame.index % 2, 2, -5)
    local = frame["at"] + pd.to_timedelta(offsets, unit="h")
    texts = [
        f"{time.isoformat()}{offset:+03}:00" for time, offset in zip(local, offsets, strict=True)
    ]
    options = {"time": "at", "every": "1d"}
    assert drift(frame.assign(at=texts), **options)["result"] == drift(frame, **options)["result"]


@pytest.mark.parametrize(
    ("every", "rule", "first"),
    [("1w", "W", "2024-02-12"), ("1mo", "M", "2024-03"), ("48h", None, "2024-02-01 00:00")],
)
def test_periods_follow_the_calendar(every, rule, first):
    frame = hourly()
    report = drift(frame, time="at", every=every, reference_batches=2)
    groups = frame["at"].dt.to_period(rule) if rule else frame["at"].dt.floor(every)
    assert sizes(report) == frame.groupby(groups).size().tolist()[2:]
    assert labels(report)[0] == first


def test_gaps_and_missing_times_are_counted():
    frame = hourly().drop(range(24 * 20, 24 * 23))
    frame.loc[[500 + 400, 901], "at"] = pd.NaT
    report = drift(frame, time="at", every="1d")
    assert len(labels(report)) == 27
    assert "Skipped 3 periods with no rows." in report["notes"]
    assert report["inputs"][0]["left_out"] == {"no time": 2}


def test_tied_times_keep_the_tables_order_when_cut_by_size():
    frame = inputs()[["x"]]
    tied = frame.assign(at=np.arange(len(frame)) // 250)
    assert (
        drift(tied, time="at", batch_size=100)["result"] == drift(frame, batch_size=100)["result"]
    )


def test_numbers_serve_as_time():
    frame = inputs()[["x"]].assign(cycle=np.arange(3000) / 1000)
    report = drift(frame, time="cycle", every=0.1)
    assert (labels(report)[:3], set(sizes(report))) == (["1", "1.1", "1.2"], {100})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch": None}, "Say how to cut"),
        ({"batch": "lot", "batch_size": 5}, "do not go together"),
        ({"batch": None, "every": "1d"}, "--every needs --time"),
        ({"time": "lot", "every": "1m"}, "1min or 1mo"),
        ({"reference_batches": 30}, "Lower --reference-batches"),
        ({"batch_size": 2}, "needs at least 30"),
        ({"reference": "old.csv", "reference_batches": 3}, "one way"),
        ({"in_a_row": 2}, "--monitor in-a-row"),
        ({"by": "site"}, "--by needs labels"),
        ({"fail_on": "performance"}, "needs labels"),
        ({"model": "linear"}, "has no labels"),
    ],
)
def test_bad_usage_names_the_remedy(options, message):
    with pytest.raises(InputError, match=message):
        drift(inputs(), **options)
