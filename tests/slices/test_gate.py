"""The gate, the page, and tables that cannot be searched."""

import numpy as np
import pytest

import shiftaudit
from tests.slices.helpers import scored, table


def test_the_gate_fails_on_a_confirmed_slice_under_the_floor(cli):
    frame = table()
    scored(frame, np.where(frame.site == "NA", 0.6, 0.95)).to_csv("preds.csv", index=False)
    run = cli("slices", "preds.csv", "--fail-under", 0.8)
    assert run.code == 1
    assert "Where site = NA, accuracy is" in run.text
    assert "Slice 1 (site = NA) has accuracy" in run.text
    assert cli("slices", "preds.csv", "--fail-under", 0.5).code == 0
    assert cli("slices", "preds.csv", "--fail-over", 0.5).code == 2


def test_a_model_that_is_bad_everywhere_fails_without_a_slice(cli):
    scored(table(), 0.6).to_csv("preds.csv", index=False)
    run = cli("slices", "preds.csv", "--fail-under", 0.8)
    assert run.code == 1
    assert "No slice has a worse accuracy" in run.text
    assert "The whole table has accuracy" in run.text


def test_an_undefined_metric_fails_the_gate():
    frame = table(200).assign(y_true=0, y_pred=0)
    assert not shiftaudit.slices(frame, metric="recall", fail_under=0.5).passed


def test_a_perfect_model_has_no_slices():
    report = shiftaudit.slices(scored(table(300), 1.0))
    assert report.to_dict()["result"]["slices"] == []
    assert set(report.to_frame().rule) == {"all rows"}


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (30, {}, "30 rows to score"),
        (300, {"cluster": "site"}, "4 clusters"),
        (300, {"metric": "selection_rate"}, "has neither"),
        (300, {"repeat_column": "site"}, "--cluster"),
        (60, {"metric": "recall"}, "that recall counts, of 60"),
    ],
)
def test_a_search_that_could_confirm_nothing_is_refused(rows, options, words):
    with pytest.raises(shiftaudit.InputError, match=words):
        shiftaudit.slices(scored(table(rows), 0.8), **options)


def test_a_rule_uses_the_label_only_if_it_is_named():
    frame = scored(table(2000), 0.95)
    frame.loc[(frame.y_true == 1) & (frame.site == "007"), "y_pred"] = 0

    def first_rule(features):
        return shiftaudit.slices(frame, features=features).result.slices[0].rule

    assert first_rule("site,y_true") == "site = 007 and y_true = 1"
    assert first_rule("*") == "site = 007"
