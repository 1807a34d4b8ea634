"""The robust methods as `--model`."""

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from shiftaudit import InputError

REPLAY = {"batch": "day", "reference_batches": 2, "retrain": "every=2", "jobs": 1}


def sites(sizes=(100,) * 5):
    """One row in ten is from a site whose label is 4 higher, which no feature shows."""
    rng = np.random.default_rng(0)
    day = np.repeat(np.arange(len(sizes)), sizes)
    x, rare = rng.normal(size=len(day)), np.arange(len(day)) % 10 == 0
    target = x + 4 * rare + rng.normal(0, 0.1, len(day))
    return pd.DataFrame({"day": day, "x": x, "all": "one", "rare": rare, "target": target})


def replay(frame, model, **options):
    report = shiftaudit.backtest(frame, model=model, features="x", **REPLAY, **options)
    return report.to_dict()


def test_a_group_method_balances_the_groups_of_every_by():
    found = replay(sites(), "group-dro+linear", by=["all", "rare"], train_on="all")

    policies = found["result"]["policies"]
    assert sorted(policy["refits"] for policy in policies) == [0, 1]
    # Halfway between the sites, each is 2 away. The mean leaves the rare one 3.6 away.
    assert [policy["worst_group"]["value"] for policy in policies] == pytest.approx([2, 2], abs=0.3)


def test_a_group_method_asks_for_groups():
    with pytest.raises(InputError, match="Name them with --by"):
        replay(sites(), "group-dro")


def test_a_refit_with_too_little_to_validate_on_leaves_the_old_model():
    frame = sites().assign(patient=lambda rows: np.where(rows.day == 3, 0, rows.index // 5))

    found = replay(frame, "erm+linear", cluster="patient", train_on="window=1")

    assert [policy["refits"] for policy in found["result"]["policies"]] == [0, 0]
    assert any("1 refit failed" in note and "1 cluster" in note for note in found["notes"])
