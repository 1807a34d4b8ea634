"""A number that seems to mean missing is named, and never dropped unasked."""

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from shiftaudit.tables.gap_codes import likely_gap_code

RANDOM = np.random.default_rng(0)
LEVELS = RANDOM.normal(20, 5, 900)


@pytest.mark.parametrize(
    ("values", "code", "count", "found"),
    [
        (LEVELS, -200, 100, True),
        (LEVELS, 9999, 20, True),
        (LEVELS * 100, -9, 20, True),
        (LEVELS, -999, 2, False),
        (LEVELS, -187, 100, False),
        (RANDOM.uniform(0, 990, 900), 999, 100, False),
        (RANDOM.uniform(-95, 100, 900), -100, 100, False),
        (RANDOM.integers(3, size=900), -100, 100, False),
        (np.full(900, np.nan), -999, 100, False),
    ],
)
def test_only_a_recurring_far_out_code_is_suspected(values, code, count, found):
    assert likely_gap_code(np.append(values, [code] * count)) == (code if found else None)


@pytest.mark.parametrize("saved", [False, True])
def test_the_note_goes_once_the_user_has_dealt_with_the_code(saved):
    table = pd.DataFrame({"y": [*LEVELS, *[-200.0] * 100], "pred": 20.0, "g": ["a", "b"] * 500})
    table.to_csv("t.csv", index=False)

    def audit(**options):
        report = shiftaudit.groups("t.csv" if saved else table, by="g", **options)
        return report.result.overall.n, any("--na -200" in note for note in report.notes)

    assert audit() == audit(where="y < 99") == (1000, True)
    assert audit(na=-200) == audit(where="y > -200") == (900, False)


@pytest.mark.parametrize("column", ["y", "pred"])
def test_an_amount_whose_error_would_overflow_is_refused(column):
    table = pd.DataFrame({"y": LEVELS, "pred": LEVELS + 1, "g": "a"})
    table.loc[6, column] = -1.7e308
    with pytest.raises(shiftaudit.InputError, match=f"row 7: '{column}' is beyond"):
        shiftaudit.groups(table, by="g")


def test_the_note_does_not_depend_on_where_the_code_stands():
    levels = np.random.default_rng(1).normal(20, 5, 40_000)
    for rows in (slice(1, None, 2), slice(30_001, 30_004)):
        values = levels.copy()
        values[rows] = -999
        assert likely_gap_code(values) == -999
