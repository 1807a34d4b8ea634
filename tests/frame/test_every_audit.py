"""What holds in one audit holds in all that have the option."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import shiftaudit
from shiftaudit import InputError

BY_HEAT = {"by": "heat"}
STREAM = {"batch_size": 50, "reference_batches": 4}
PAIR = {"split": "side"}
AUDITS = {
    "groups": BY_HEAT,
    "compare": BY_HEAT | {"pred": ["pred", "other_pred"]},
    "slices": {},
    "logo": {"target": "heat", "model": "linear"},
    "corrupt": BY_HEAT | {"model": "linear", "corruption": "offset"},
    "shift": PAIR,
    "estimate": BY_HEAT | PAIR,
    "ood": BY_HEAT | PAIR,
    "drift": BY_HEAT | STREAM,
    "backtest": BY_HEAT | STREAM | {"retrain": "every=4", "train_on": "all"},
    "train": BY_HEAT | {"method": "erm", "epochs": 1, "repeats": 1},
}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    return pd.DataFrame(
        {
            "x": x,
            "label": x + rng.normal(size=600),
            "pred": x,
            "other_pred": x / 2,
            "heat": rng.choice([10, 20, 30], 600),
            "side": rng.choice(["train", "test"], 600),
        }
    )


@pytest.mark.parametrize("command", AUDITS)
def test_a_label_that_seems_to_mean_missing_is_named(table, command):
    table.loc[::10, "label"] = -200
    notes = getattr(shiftaudit, command)(table, **AUDITS[command]).notes
    assert any("-200 recurs in 'label'" in note for note in notes)


@pytest.mark.parametrize("command", [c for c in AUDITS if "heat" in AUDITS[c].values()])
def test_a_count_of_bins_is_not_taken_for_an_edge(table, command):
    with pytest.raises(InputError, match="write heat=q4"):
        getattr(shiftaudit, command)(table, bins="heat=4", **AUDITS[command])


class NeverFitted(Ridge):
    def fit(self, X, y, sample_weight=None):
        pytest.fail("the model was fitted")


@pytest.mark.parametrize("command", ["logo", "corrupt"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metric": "mae"}, "primary metric is rmse"),
        ({"bins": "heat=15"}, "made with no --bins"),
        ({"by": "side", "target": "side"}, "grouped by 'heat'"),
    ],
)
def test_a_baseline_that_does_not_fit_is_refused_before_any_fitting(
    table, command, change, message
):
    audit, options = getattr(shiftaudit, command), AUDITS[command]
    changed = {
        name: value for name, value in change.items() if name in (*options, "metric", "bins")
    }
    with pytest.raises(InputError, match=message):
        audit(
            table, baseline=audit(table, **options), **options | changed | {"model": NeverFitted()}
        )


class SeesGroups(Ridge):
    counts = []  # noqa: RUF012 (shared by its clones)

    def fit(self, X, y, sample_weight=None, groups=None):
        self.counts.append(len(set(groups)))
        return super().fit(X, y, sample_weight)


@pytest.mark.parametrize("command", ["corrupt", "drift", "backtest"])
def test_a_model_trains_on_all_the_groupings_crossed(table, command):
    SeesGroups.counts.clear()
    changed = {"by": ["heat", "side"], "features": "x", "model": SeesGroups(), "jobs": 1}
    getattr(shiftaudit, command)(table.drop(columns="pred"), **AUDITS[command] | changed)
    assert set(SeesGroups.counts) == {6}
