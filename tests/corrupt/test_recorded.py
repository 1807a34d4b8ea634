"""Curves from a table that came damaged and predicted."""

import pandas as pd
import pytest

import shiftaudit
from tests.corrupt.helpers import curve_of, run, values

COLUMNS = {"corruption_column": "kind", "strength_column": "severity"}
DAMAGED = {("fog", 1): 88, ("fog", 2): 80, ("fog", 3): 60, ("blur", 1): 90, ("blur", 3): 89}


def recorded(right):
    """100 rows a cell, of which site `b` gets all the wrong ones that it can hold."""
    return pd.DataFrame(
        {
            "kind": kind,
            "severity": severity,
            "site": "ab"[row // 50],
            "y_true": row % 3,
            "y_pred": row % 3 if row < count else (row + 1) % 3,
        }
        for (kind, severity), count in right.items()
        for row in range(100)
    )


@pytest.mark.parametrize(
    "clean",
    [[("clean", 0)], [("None", None)], [(None, None)], [("fog", 0)], [("fog", 0), ("blur", 0)]],
)
def test_curves_start_from_the_clean_rows_however_they_are_marked(clean):
    report = run(recorded(dict.fromkeys(clean, 90) | DAMAGED), by="site", **COLUMNS)

    fog, blur = curve_of(report, "fog"), curve_of(report, "blur")
    assert report["result"]["clean"]["n"] == 100
    assert values(fog) == pytest.approx({0: 0.9, 1: 0.88, 2: 0.8, 3: 0.6})
    assert (fog["knee"], blur["knee"]) == (pytest.approx(1 + 3 / 8), None)
    assert fog["area_lost"] == pytest.approx((0.02 + 0.1 + 0.3 / 2) / 3)
    assert [point["worst"]["value"] for point in fog["points"]] == pytest.approx(
        [0.8, 0.76, 0.6, 0.2]
    )
    assert fog["worst_group"]["knee"] == pytest.approx(1 + 1 / 16)


def test_without_clean_rows_there_are_curves_but_no_knee(cli):
    recorded(DAMAGED).to_csv("c.csv", index=False)
    arguments = ("corrupt", "c.csv", "--corruption-column", "kind", "--strength-column", "severity")

    fog = curve_of(cli(*arguments, "--json").json, "fog")
    assert (list(values(fog)), fog["knee"], fog["area_lost"]) == ([1, 2, 3], None, None)
    assert "so no curve has a knee" in cli(*arguments).text


def test_either_column_will_do_alone():
    table = recorded({("clean", 0): 90, ("fog", 2): 80})

    assert values(curve_of(run(table, corruption_column="kind"), "fog")) == {0: 0.9, 1: 0.8}
    assert values(curve_of(run(table, strength_column="severity"), "severity")) == {0: 0.9, 2: 0.8}


def test_ready_marks_and_repeated_runs():
    runs = [recorded({("clean", 0): 90, ("fog", 1): count}) for count in (70, 80)]
    table = pd.concat(runs, keys=[1, 2], names=["seed", None]).reset_index(level=0)
    table = table.assign(right=table.y_true == table.y_pred).drop(columns=["y_true", "y_pred"])

    point = curve_of(run(table, value="right", repeat_column="seed", **COLUMNS), "fog")["points"][1]
    assert point["metrics"]["accuracy"]["value"] == pytest.approx(0.75)
    assert point["metrics"]["accuracy"]["se"] == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("up_to", "passed", "reason"),
    [
        (2, True, "0.800 with fog at 2"),
        (2.5, False, "0.600 with fog at 3"),
        ("blur=3", True, "0.890 with blur at 3"),
        ("blur=4", False, "stops short of --up-to for blur"),
    ],
)
def test_a_floor_is_never_passed_on_strengths_that_were_not_measured(up_to, passed, reason):
    table = recorded({("clean", 0): 90} | DAMAGED)
    (gate,) = run(table, fail_under=0.8, up_to=up_to, **COLUMNS)["gates"]

    assert gate["passed"] is passed and reason in gate["reason"]


def test_a_point_that_lost_all_its_labels_fails_the_gate():
    table = recorded({("clean", 0): 90} | DAMAGED)
    table["y_true"] = table.y_true.where((table.kind != "fog") | (table.severity != 3))

    (gate,) = run(table, fail_under=0.7, **COLUMNS)["gates"]
    assert not gate["passed"] and "undefined for fog at 3" in gate["reason"]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ({("fog", None): 80}, {}, "gives no strength"),
        ({(None, 2): 80}, {}, "names no corruption"),
        ({("fog", 0): 80}, {}, "there is no curve"),
        (DAMAGED, {"corruption": "fgo"}, "the corruptions are 'blur', 'fog'"),
        (DAMAGED, {"model": "gbm"}, "--model is for damaging features"),
        (DAMAGED, {"clip": True}, "--clip is for damaging features"),
    ],
)
def test_bad_input(cells, options, message):
    with pytest.raises(shiftaudit.InputError, match=message):
        run(recorded({("clean", 0): 90} | cells), **COLUMNS, **options)
