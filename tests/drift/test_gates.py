"""Streams that must not pass for quiet ones."""

import numpy as np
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
