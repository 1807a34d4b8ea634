import numpy as np
import pandas as pd
import pytest

from shiftaudit import InputError
from tests.logo.helpers import audit, folds, tags

IN, OUT = "interpolation", "extrapolation"


def placed(columns, target="t", **options):
    return audit(pd.DataFrame(columns), target, model="none", **options)


def positions(result):
    return [
        [(place["side"], place["distance"]) for place in fold["positions"]]
        for fold in folds(result).values()
    ]


def test_numbers_are_tagged_with_their_side_and_distance_and_a_missing_one_is_unseen():
    result = placed({"t": [100, -5, 0.3, 0.1, None]})

    assert tags(result) == {"-5": OUT, "0.1": IN, "0.3": IN, "100": OUT, "None": "unseen"}
    assert positions(result) == [
        [("below", 5.1)],
        [("between", 0.2)],
        [("between", 0.2)],
        [("above", 99.7)],
        [],
    ]


def test_dates_are_ordered_in_days():
    result = placed({"t": ["2024-03-01", "2024-01-01", "2024-02-01"]})

    assert positions(result) == [[("below", 31)], [("between", 29)], [("above", 29)]]


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"t": ["a", "b", "c"]}, {}),
        ({"t": pd.Categorical([1, 2, 3])}, {}),
        ({"t": [True, False]}, {}),
        ({"t": [1, 2, 3]}, {"unordered": True}),
        ({"device_id": [1, 2, 3]}, {"target": "device_id"}),
        ({"DeviceID": [1, 2, 3]}, {"target": "DeviceID"}),
    ],
)
def test_other_columns_have_no_order(columns, options):
    assert set(tags(placed(columns, **options)).values()) == {"unseen"}


@pytest.mark.parametrize(
    "order",
    ["low,mid,high", ["low", "mid", "high"], "t=low, mid, high", {"t": ["low", "mid", "high"]}],
)
def test_order_puts_text_in_order(order):
    result = placed({"t": ["high", "low", "mid"]}, order=order)

    assert list(tags(result).items()) == [("low", OUT), ("mid", IN), ("high", OUT)]


def test_a_crossed_target_is_extrapolation_if_any_ordered_column_is():
    grid = pd.MultiIndex.from_product([["A", "B"], [1, 2, 3], [10, 20, 30]], names=["d", "a", "b"])

    result = placed(grid.to_frame(index=False), "d,a,b")

    assert [name for name, tag in tags(result).items() if tag != OUT] == ["A/2/20", "B/2/20"]
    assert positions(result)[1] == [("below", 0), ("between", 0)]


def test_a_bin_is_as_far_from_training_as_its_furthest_value():
    result = placed({"t": [1, 2, 4, 6, 9, 10, 15]}, bins="t=2,9")

    assert positions(result) == [[("below", 3)], [("between", 4)], [("above", 6)]]


def test_max_folds_lets_many_values_through():
    assert len(placed({"t": np.arange(150) / 7}, max_folds=150)["groups"]) == 150


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (np.arange(10_000) / 7, {}, "10,000 different values.*--bins t=q5"),
        (np.arange(10_000) % 300, {}, "--bins t=q5"),
        (np.arange(40) / 7, {}, "looks continuous"),
        ([f"p{i}" for i in range(1001)], {}, "--max-folds 1001"),
        ([1, 1], {}, "one value only"),
        (["low", "high"], {"order": "low,mid"}, "'high', which --order does not list"),
        (["low", "high"], {"order": "low,high,low"}, "twice"),
        (["low", "high"], {"order": "low,high", "unordered": True}, "opposite"),
    ],
)
def test_a_target_that_cannot_be_held_out_is_explained(values, options, message):
    with pytest.raises(InputError, match=message):
        placed({"t": values}, **options)
