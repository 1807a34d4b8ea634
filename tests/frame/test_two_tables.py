"""A second table is read under the first one's column names."""

import pandas as pd
import pytest

import shiftaudit

DAILY = {"batch_size": 200}
QUICK = {"by": "y_true", "method": "erm", "epochs": 2, "repeats": 1}
RUNS = {
    "shift": lambda one, other: shiftaudit.shift(one, other, no_classifier=True),
    "estimate": lambda one, other: shiftaudit.estimate(one, other, by="device"),
    "ood": lambda one, other: shiftaudit.ood(one, other, by="device"),
    "drift": lambda one, other: shiftaudit.drift(one, reference=other, **DAILY),
    "corrupt": lambda one, other: shiftaudit.corrupt(
        one, fit_on=other, model="linear", corruption="swap"
    ),
    "train": lambda one, other: shiftaudit.train(one, test=other, **QUICK),
}


@pytest.mark.parametrize("command", RUNS)
def test_headers_in_another_letter_case_change_nothing(command, sample_data):
    table = pd.read_parquet(sample_data / "preds.parquet").drop(columns="cell_id")
    one, other = table[:1000], table[1000:2000]
    shouted = other.rename(columns=str.upper)
    assert RUNS[command](one, shouted).result == RUNS[command](one, other).result
