"""An option spelt in a natural way does what it says, or is refused; it is never misread."""

import pickle

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from shiftaudit import InputError
from tests.groups.helpers import by_group, write_csv

CROSSED = pd.DataFrame({"g": list("aabb"), "t": [1, 2, 1, 2], "y": 1, "pred": [1, 0, 1, 0]})


def audit(table=CROSSED, by="g", **options):
    return shiftaudit.groups(table, by=by, **options)


def test_metrics_may_be_joined_by_commas():
    assert list(audit(metric="f1,accuracy").result.overall.metrics) == ["f1", "accuracy"]


def test_a_list_within_by_crosses_columns():
    assert audit(by=[["g", "t"], "g"]).result.groupings == [["g", "t"], ["g"]]


@pytest.mark.parametrize(
    ("given", "ignored"),
    [
        ({"g": "a", "t": 2}, {"a2"}),
        ({"g": ["a", "b"], "t": 2}, {"a2", "b2"}),
        ([{"g": "a"}, "t=2"], {"a1", "a2", "b2"}),
        ({}, set()),
    ],
)
def test_a_dict_of_ignored_groups_is_a_key(given, ignored):
    groups = audit(by="g,t", ignore_group=given).result.groups
    assert {"".join(group.key.values()) for group in groups if group.excluded} == ignored


def test_na_and_relabel_take_dicts():
    table = write_csv(g="a,N,0,9", y="Y,Y,Y,Y", pred="1,0,1,0")
    report = audit(table, na={"g": [0, 9]}, relabel={"Y": 1, "g": {"N": "north"}})
    assert by_group(report) == {"a": 1, "north": 0, "None": 0.5}


def test_a_numpy_scalar_is_a_value():
    assert audit(positive=np.True_).record.settings["positive"] == ["1"]


@pytest.mark.parametrize(
    ("mix", "options"),
    [(pd.Series([1, 1, 1, 2]).value_counts(), {}), ("(-inf, 1]=3,(1, inf)=1", {"bins": "t=1"})],
)
def test_a_mix_may_be_value_counts_or_name_bins(mix, options):
    assert audit(by="t", mix=mix, **options).result.summary["accuracy"].adjusted == 0.75


def test_a_report_can_be_pickled():
    report = audit()
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": CROSSED.g}, "columns, not a Series"),
        ({"where": {"g": "a"}}, "takes text"),
        ({"ignore_group": "g=a,g=b"}, "names 'g' twice"),
        ({"value": "pred", "positive": 0}, "scored as it stands"),
        ({"table": CROSSED.assign(g="2024-03-14"), "bins": "g=q2"}, "holds dates"),
        ({"value": "g"}, "its column holds 'a', 'b'"),
    ],
)
def test_an_option_that_would_be_misread_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        audit(**options)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": "0,1", "pred": "0,inf"}, "line 3: 'pred' is missing or not finite"),
        ({"y": "0,1", "pred": "0,error"}, "line 3: 'pred' holds 'error'"),
        ({"y": "10,35", "pred": "12,31"}, "--task regression"),
        ({"y": "0,1", "pred": "0,1", "score": "0.1,"}, "add --metric accuracy"),
        ({"1": "0,1", "0.5": "0,1"}, "--names"),
    ],
)
def test_a_refusal_gives_the_remedy(columns, message):
    with pytest.raises(InputError, match=message):
        audit(write_csv(g="a,a", **columns))


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"threshold": 50}, "predicts one class only"),
        ({"where": "g!=A"}, "left no row out"),
        ({"by": "age", "bins": "age=4,8"}, "every row in one bin"),
        ({"positive": 0}, "is reversed"),
        ({"score": "p_0"}, "is reversed"),
    ],
)
def test_a_likely_slip_is_noted(options, note):
    table = write_csv(g="a,a", age="20,30", y="0,1", score="0.1,0.9", p_0="0.9,0.1")
    assert note in " ".join(audit(table, **options).notes)
    assert audit(table).notes == audit(table, score="p_0", positive=0).notes == []
