"""Two tables that do not have the same columns, or not the ones that the options expect."""

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from shiftaudit import InputError
from tests.shift.helpers import normal


def scored(seed):
    table = normal(seed)
    score = 1 / (1 + np.exp(-3 * table.a))
    truth = np.random.default_rng(seed + 100).random(len(table)) < score
    return table.assign(y_true=truth * 1, y_pred=(score > 0.5) * 1, y_score=score)


def test_estimate_sees_broken_predictions_that_come_without_scores():
    current = scored(1)[["a", "b", "y_pred"]]
    assert shiftaudit.estimate(scored(0), current, fail_under=0.7).passed
    broken = current.assign(y_pred=1 - current.y_pred)
    assert not shiftaudit.estimate(scored(0), broken, fail_under=0.7).passed


def test_estimate_does_not_gate_a_stand_in():
    reference = scored(0)[["a", "b", "y_true"]]
    with pytest.raises(InputError, match="no model to judge"):
        shiftaudit.estimate(reference, normal(1), fail_under=0.5)
    assert shiftaudit.estimate(reference, normal(1), fail_under=0.5, model="linear").passed


@pytest.mark.parametrize("kept", [["a", "b"], ["a", "b", "y_true"]])
@pytest.mark.parametrize("named", [{}, {"label": "y_true", "pred": "y_pred"}])
def test_ood_scores_and_groups_by_columns_of_the_current_table_alone(kept, named):
    current = scored(1).assign(y_pred=0, site=["u", "v"] * 200)
    result = shiftaudit.ood(scored(0)[kept], current, by="site", **named).result
    assert [group.n for group in result.flagged.groups] == [200, 200]
    accuracy = result.performance.overall.metrics["accuracy"].value
    assert accuracy == pytest.approx((current.y_true == 0).mean())


def test_ood_flags_a_constant_that_changed_whatever_its_units():
    result = shiftaudit.ood(normal(0).assign(gain=0.001), normal(1).assign(gain=0.002)).result
    assert result.flagged.overall.metrics["flag_rate"].value == 1


def test_shift_names_what_it_could_not_compare_or_use():
    notes = shiftaudit.shift(scored(0), normal(1), positive=1, no_classifier=True).to_dict()[
        "notes"
    ]
    assert any("has none: 'y_true', 'y_pred', 'y_score'" in note for note in notes)
    assert any(note.startswith("--positive had no effect") for note in notes)


@pytest.mark.parametrize(("label", "words"), [("a", "one feature alone: 'a'"), ("a + b", "exact")])
def test_features_that_give_the_label_away_are_warned_of(label, words):
    tables = (normal(seed).eval(f"y = {label}") for seed in (0, 1))
    assert words in " ".join(shiftaudit.shift(*tables).to_dict()["notes"])


@pytest.mark.parametrize(
    ("column", "current", "reference"),
    [("part", "current", "past"), ("part", "2024-02", "2024-01"), ("is_train", 0, 1)],
)
def test_the_reference_of_a_split_is_the_earlier_side(column, current, reference):
    table = pd.concat([normal(0).assign(**{column: value}) for value in (current, reference)])
    report = shiftaudit.shift(table, split=column, no_classifier=True).to_dict()
    assert report["inputs"][0]["name"].endswith(f"={reference})")


def test_a_bad_cell_in_one_of_two_frames_is_placed():
    with pytest.raises(InputError, match=r"row 1 \(current\)"):
        shiftaudit.shift(normal(0), normal(1).assign(a=np.inf))


@pytest.mark.parametrize("audit", [shiftaudit.shift, shiftaudit.ood])
def test_a_column_that_only_the_reference_has_may_be_the_label(audit):
    with pytest.raises(shiftaudit.InputError, match=r"'income'\. If that is the label"):
        audit(normal(0).assign(income=np.arange(400) % 2), normal(1))
