import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.model_selection import KFold

from shiftaudit import InputError
from shiftaudit.models.choosing import LABEL, choose_features
from shiftaudit.models.reading import empty_row_notes, read_aligned
from shiftaudit.models.splits import hold_out, random_folds, random_parts
from shiftaudit.options.modelling import FeatureOptions
from shiftaudit.options.reading import ReadOptions
from shiftaudit.tables.source import open_source
from tests.models.helpers import features_of

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=100)


def choose(columns, needed=None, **given):
    options = FeatureOptions(pd.DataFrame({"truth": NOISE, "a": NOISE, **columns}), **given)
    source = open_source(options)
    return choose_features(source, source.read(), options, {"truth": LABEL}, needed)


def table_of(**columns):
    return open_source(FeatureOptions(pd.DataFrame(columns))).read()


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("y_pred", NOISE, "prediction"),
        ("pred_old", NOISE, "prediction"),
        ("proba_cat", NOISE, "score"),
        ("input_y_score", NOISE, "score"),
        ("Label", NOISE, "label"),
        ("sample_weight", NOISE, "weight"),
        ("patientID", RNG.integers(9, size=100), "ID"),
        ("Unnamed: 0", NOISE, "ID"),
        ("instant", np.arange(100) * 3, "row number"),
        ("ticket", RNG.permutation(100) + 5000, "ID"),
        ("comment", [f"note {i}" for i in range(100)], "ID"),
        ("taken", pd.date_range("2024-01-01", periods=100), "time"),
        ("timestamp", NOISE, "time"),
    ],
)
def test_a_column_that_could_leak_is_left_out_with_its_reason(name, values, reason):
    chosen = choose({name: values})

    assert chosen.names == ("a",)
    assert reason in chosen.left_out[name]
    assert repr(name) in chosen.notes[0]


def test_measurements_with_suspicious_names_or_values_stay():
    names = ("credit_score", "weight", "acid", "width", "x", "y", "time", "温度", "%")
    columns = dict.fromkeys(names, NOISE) | {
        "income": RNG.choice(10**6, 100, replace=False),
        "sweep": np.linspace(0, 1, 100),
    }

    assert choose(columns).names == ("a", *columns)


def test_features_and_exclude_take_names_and_patterns():
    columns = dict.fromkeys(("s[1]", "s[2]", "s_id", "b"), NOISE)

    assert choose(columns, features="s_id,s[*", exclude="s[2]").names == ("s_id", "s[1]")
    assert choose(columns, exclude="s*").names == ("a", "b")
    assert "truth" not in choose(columns, features="*").names


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"features": "a,truth"}, "is the label"),
        ({"features": "z*"}, "matches no column"),
        ({"exclude": "a"}, "no column left"),
        ({"needed": ["a", "b"]}, "needs 'b'"),
        ({"needed": ["a"], "exclude": "a"}, "takes exactly those"),
    ],
)
def test_bad_feature_choices_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        choose({}, **given)


def test_the_users_model_gets_the_values_that_the_table_had():
    frame = pd.DataFrame(
        {
            "number": [1.5, np.nan],
            "text": ["b", None],
            "flag": [True, False],
            "grade": pd.Categorical([7, 5]),
            "when": pd.to_datetime(["2024-01-02 03:04:05", None]),
            "vector": [[1.0, 2.0], [3.0, 4.0]],
        }
    )

    found = features_of(frame).to_frame()

    assert np.stack(found.pop("vector")).tolist() == frame.pop("vector").tolist()
    pd.testing.assert_frame_equal(found, frame, check_dtype=False, check_categorical=False)
    assert found.flag.dtype == bool


def test_two_tables_share_their_category_codes():
    tables = [table_of(c=["b", "a", None], n=[None] * 3), table_of(c=["c", "b"], n=[1.0, 2.0])]

    first, second = read_aligned(tables, ["c", "n"])

    assert first["c"].levels == second["c"].levels == ("a", "b", "c")
    assert (first["c"].values.tolist(), second["c"].values.tolist()) == ([1, 0, -1], [2, 1])
    assert first["n"].kind == "number"
    assert empty_row_notes(first) == ["Every feature is missing in 1 row."]


@pytest.mark.parametrize("value", [np.inf, -1e308])
def test_an_infinite_feature_is_located(value):
    with pytest.raises(InputError, match=r"row \d.*'x' is infinite"):
        features_of(pd.DataFrame({"x": [1.0, value]}))


@pytest.mark.parametrize("seed", [0, 7])
def test_random_folds_are_those_of_scikit_learn(seed):
    folds = random_folds(103, seed=seed)

    expected = KFold(5, shuffle=True, random_state=seed).split(folds)
    assert [np.flatnonzero(folds == k).tolist() for k in range(5)] == [
        test.tolist() for _, test in expected
    ]


@pytest.mark.parametrize("count", [2, 3, 40])
def test_random_splits_keep_clusters_whole_and_no_part_empty(count):
    clusters = np.random.default_rng(count).integers(count, size=500) * 2

    folds = random_folds(500, seed=1, clusters=clusters)
    held = hold_out(500, 0.1, seed=1, clusters=clusters)

    for parts, expected in ((folds, min(count, 5)), (held, 2)):
        assert pd.Series(parts).groupby(clusters).nunique().max() == 1
        assert len(set(parts)) == expected


def test_shares_hold_within_each_stratum():
    strata = np.repeat([0, 1], [900, 100])

    parts = random_parts(1000, (0.6, 0.2, 0.2), seed=0, strata=strata)

    assert pd.crosstab(strata, parts).to_numpy().tolist() == [[540, 180, 180], [60, 20, 20]]


def test_a_flag_reads_alike_as_true_or_as_1():
    columns = ({"flag": [True, False, None]}, {"flag": [1, 0, None]})
    tables = [open_source(ReadOptions(), [pa.table(each)]).read() for each in columns]

    for features in read_aligned(tables, ["flag"]):
        np.testing.assert_array_equal(features["flag"].values, [1, 0, np.nan])
