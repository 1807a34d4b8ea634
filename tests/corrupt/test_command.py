"""The command as users meet it."""

from pathlib import Path

import pandas as pd
import pytest

import shiftaudit
from tests.corrupt.helpers import run, sign_of_a, two_classes


def test_the_page_names_the_sensor_draws_curves_and_marks_what_was_not_trained_on(cli):
    two_classes().to_csv("t.csv", index=False)
    done = cli(
        *("corrupt", "t.csv", "--by", "site", "--augment", "noise", "--repeats", 1),
        *("--fail-under", 0.9, "-o", "r.html", "-o", "r.csv"),
    )

    assert done.code == 1
    assert "The model depends most on a." in done.text
    assert "worst group" in done.text and "┤" in done.out
    assert "noise at 0.5 sd" in done.text and "spike no" in done.text
    assert "swap on site (not trained on)" in Path("r.html").read_text()
    points = pd.read_csv("r.csv")
    assert set(points.model) == {"as given", "augmented"}
    assert set(points.rows) == {"all", "worst group"}


def test_a_failed_curve_is_shown_and_is_no_error_without_a_gate(cli):
    two_classes().to_csv("t.csv", index=False)
    Path("strict.py").write_text(
        "def predict(frame):\n"
        "    if frame.a.abs().max() > 15:\n"
        "        raise ValueError('out of range')\n"
        "    return frame.a > 0\n"
    )
    done = cli("corrupt", "t.csv", "--model", "strict:predict", "--corruption", "spike,gain")

    assert done.code == 0
    assert "2 curves could not be scored" in done.text
    assert "ValueError: out of range" in done.text


def test_a_stand_in_for_the_tables_own_model_is_named_and_never_gated():
    table = two_classes().assign(y_pred=1)

    assert "linear stand-in" in run(table, corruption="gain")["notes"][0]
    with pytest.raises(shiftaudit.InputError, match="would judge a linear stand-in"):
        run(table, fail_under=0.1)


def test_a_constant_feature_is_named():
    notes = run(two_classes().assign(b=0.1), model=sign_of_a, corruption="offset")["notes"]

    assert any("no spread in training: 'b'" in note for note in notes)


def test_fitting_on_the_scored_table_is_refused():
    table = two_classes()
    with pytest.raises(shiftaudit.InputError, match="tested on rows that it was fitted on"):
        run(table, fit_on=table)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"corruption": "nois"}, "Did you mean 'noise'"),
        ({"corruption": 3}, "a name or a function"),
        ({"corruption": [lambda *_: 0, lambda *_: 1]}, "Two corruptions are named"),
        ({"corruption": "swap", "exclude": "site"}, "cannot damage any of"),
        ({"corruption": "missing", "strengths": [0.5, 2]}, "a share from 0 to 1, not 2"),
        ({"corruption": "noise", "strengths": -1}, "0 or more"),
        ({"strengths": "0"}, "no strength but 0"),
        ({"strengths": "1,nan"}, "takes numbers"),
        ({"spec": "a=0"}, "above 0"),
        ({"spec": "site=1"}, "holds categories"),
        ({"sensor": "b=a"}, "name of another feature"),
        ({"sensor": ["s=a,b", "t=a"]}, "names 'a' twice"),
        ({"corrupt_features": "y_true"}, "the model is not given"),
        ({"tolerance": 5}, "0.02 for two points"),
        ({"tolerance": 0}, "above 0"),
        ({"metric": "selection_rate"}, "has neither"),
        ({"metric": "auc"}, "the model gives none"),
        ({"fail_under": 0.5, "up_to": 1}, "own units"),
        ({"fail_under": 0.5, "up_to": "missing=2"}, "a share from 0 to 1"),
        ({"fail_over": 0.5, "corruption": "gain"}, "Use --fail-under"),
        ({"up_to": "noise=1"}, "--up-to says how far a gate reads"),
        ({"corruption": "gain", "impute": "zero"}, "--impute is for missing"),
        ({"corruption": "gain", "spec": "a=1"}, "--spec is for noise and offset"),
        ({"corruption": "gain", "repeats": 3}, "--repeats is for random damage"),
        ({"time": "b"}, "--time orders the rows"),
        ({"test_share": 0.5}, "here all are scored"),
        ({"min_size": 5}, "needs groups"),
        ({"value": "b"}, "already in the table"),
        ({"augment": "noise"}, "has no fit method"),
        ({"model": "linear", "augment": "spike=2"}, "a share from 0 to 1"),
        ({"model": "group-dro"}, "Name them with --by"),
        ({"fit_on": {"a": [1, 2]}}, "lacks 'b', 'site'"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(shiftaudit.InputError, match=message):
        run(two_classes(60), **{"model": sign_of_a} | options)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"spec": "a=0.5,b=0.2"}, {"spec": {"a": 0.5, "b": 0.2}}),
        ({"strengths": "noise=1x,2x,gain=5%"}, {"strengths": {"noise": [1, 2], "gain": 0.05}}),
        ({"up_to": "noise=2x,gain=5%"}, {"up_to": {"noise": 2, "gain": 0.05}}),
        ({"augment": "noise=1,gain"}, {"augment": ["noise=1", "gain"]}),
        ({"corruption": "all"}, {"corruption": None}),
    ],
)
def test_natural_spellings(typed, meant):
    usual = {"corruption": "noise,gain", "repeats": 1, "fail_under": 0.5}

    assert (
        run(two_classes(100), **usual | typed)["result"]
        == run(two_classes(100), **usual | meant)["result"]
    )


@pytest.mark.parametrize("options", [{"spec": "a=5%"}, {"strengths": "gain=1.1x"}])
def test_a_unit_that_would_be_misread_is_refused(options):
    with pytest.raises(shiftaudit.InputError, match=r"not '(5%|1\.1x)'"):
        run(two_classes(100), **options)
