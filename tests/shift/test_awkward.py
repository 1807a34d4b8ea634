"""Inputs that mislead two-sample tests."""

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from tests.shift.helpers import column, normal, shift


def test_an_empty_column_and_a_moved_one_are_both_reported():
    result = shift(normal(0), normal(1).assign(a=np.nan, b=lambda t: t.b + 3))
    assert (column(result, "a").test, column(result, "a").statistic) == ("missingness", 1)
    assert column(result, "a").shifted and column(result, "b").shifted


def test_a_column_that_is_empty_on_both_sides_is_listed_and_quiet():
    result = shift(normal(0).assign(a=np.nan), normal(1).assign(a=np.nan, b=lambda t: t.b + 3))
    assert [(each.column, each.shifted) for each in result.features] == [("b", True), ("a", False)]


@pytest.mark.parametrize("columns", ["a", "ab"])
def test_new_gaps_are_a_missingness_shift(columns):
    current = normal(1, columns=columns)
    current.loc[::2, "a"] = np.nan
    found = column(shift(normal(0, columns=columns), current), "a")
    assert (found.shifted, found.test, found.statistic) == (True, "missingness", 0.5)


def test_one_nan_does_not_hide_a_move():
    current = normal(1) + 3
    current.loc[0, "a"] = np.nan
    found = column(shift(normal(0), current), "a")
    assert (found.shifted, found.test) == (True, "ks")


def test_a_constant_is_not_shifted_unless_it_changes():
    assert not shift({"a": [2.5] * 100}, {"a": [2.5] * 100}).shifted
    assert shift({"a": [2.5] * 100}, {"a": [3.5] * 100}).shifted


@pytest.mark.parametrize(("new", "shifted"), [(1, False), (120, True)])
def test_a_new_category_is_named_and_alarms_only_if_common(new, shifted):
    known = ["a", "b", "c"] * 134
    report = shiftaudit.shift({"c": known[:400]}, {"c": known[: 400 - new] + ["z"] * new})
    assert report.result.shifted == shifted
    assert "New in 'c': 'z'." in report.notes
    assert not shifted or "'z' 0% → 30%" in repr(report)


def test_a_detectable_but_negligible_move_alarms_only_on_request():
    reference, current = normal(0, 500_000, "a"), normal(1, 500_000, "a") + 0.02
    result = shift(reference, current)
    assert not result.shifted and column(result, "a").p_adjusted < 1e-3
    assert shift(reference, current, min_effect=0, no_classifier=True).shifted


@pytest.mark.parametrize("extension", ["csv", "parquet"])
def test_rounding_to_single_precision_is_no_change(extension):
    rng = np.random.default_rng(0)
    table = normal(0).assign(third=rng.integers(1, 3, 400) / 3, fixed=0.1, large=1e9 + normal(1).a)
    for name, each in (("double", table), ("single", table.astype(np.float32))):
        getattr(each, f"to_{extension}")(f"{name}.{extension}", index=False)
    result = shift(f"double.{extension}", f"single.{extension}")
    assert not result.shifted
    assert max(each.statistic for each in result.features) == 0


def test_a_small_move_of_large_numbers_is_not_rounded_away():
    assert column(shift(normal(0) + 1e10, normal(1) + 1e10 + 1), "a").shifted


def test_equal_shares_in_samples_of_different_sizes():
    sides = ({"c": np.repeat(["a", "b", "c"], np.array([6, 3, 1]) * n)} for n in (100, 10))
    result = shift(*sides)
    assert not result.shifted and column(result, "c").p_value == pytest.approx(1)


def test_row_numbers_and_times_are_named_and_left_out():
    times = pd.date_range("2024-01-01", periods=800, freq="h")
    table = normal(0, 800).assign(n=range(800), seen=times)
    report = shiftaudit.shift(table[:400], table[400:])
    assert not report.result.shifted
    assert "Not used as features: 'n' (a row number); 'seen' (a time)." in report.notes


@pytest.mark.parametrize("columns", ["a", "abc"])
def test_repeated_rows_count_once(columns):
    def repeated(seed):
        table = normal(seed, 150, columns)
        return table.loc[table.index.repeat(10)]

    assert sum(shift(repeated(seed), repeated(seed + 50)).shifted for seed in range(6)) <= 1


def test_the_same_rows_shuffled_or_repeated_are_not_shifted():
    table = normal(0)
    shuffled = shift(table, table.sample(frac=1, random_state=0))
    assert not shuffled.shifted and shuffled.classifier.auc == pytest.approx(0.5)
    assert not shift(table, pd.concat([table, *[table[:1]] * 300])).shifted


def test_common_values_are_not_mistaken_for_copies():
    rain = normal(0, 2_000, "a").abs()
    dry = [rain.a.where(np.arange(2_000) >= days, 0).to_frame() for days in (600, 1_200)]
    assert shift(*dry, no_classifier=True).shifted
    stuck = normal(1, 2_000, "a").a.where(np.arange(2_000) % 4 > 0, -999).to_frame()
    assert shift(normal(2, 2_000, "a"), stuck, no_classifier=True).shifted
    rounded = normal(3, 5_000, "a").round(1), (normal(4, 5_000, "a") + 0.2).round(1)
    assert shift(*rounded, no_classifier=True).shifted


def test_clusters_are_the_unit_of_evidence():
    def patients(seed):
        own = normal(seed, 30).loc[np.repeat(range(30), 20)].reset_index(drop=True)
        return (own + 0.1 * normal(seed + 100, 600)).assign(
            patient=np.arange(600) // 20 + 30 * seed
        )

    assert shift(patients(0), patients(1), exclude="patient").shifted
    assert not shift(patients(0), patients(1), cluster="patient").shifted


def test_wild_values_break_nothing():
    current = normal(1)
    current.loc[:2, "a"] = 1e30, -1e39, 1e100
    assert not shift(normal(0), current).shifted


def test_too_few_rows_is_an_error_and_not_a_pass():
    with pytest.raises(shiftaudit.InputError, match="has 3 rows to go by"):
        shift(normal(0), normal(1, 3) + 9, fail_on_shift=True)
    assert shift(normal(0, 10), normal(1, 10) + 9).shifted
