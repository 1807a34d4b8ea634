"""Public data sets read as they stand, against their published counts and against pandas."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.tables.helpers import opened, values

HEART = "age,sex,cp,trestbps,chol,fbs,restecg,thalach,exang,oldpeak,slope,ca,thal,num"
ADULT = (
    "age,workclass,fnlwgt,education,education_num,marital_status,occupation,relationship,race,"
    "sex,capital_gain,capital_loss,hours_per_week,native_country,income"
)


def test_csv_spectrum(shared_data):
    files = sorted((shared_data / "csv_spectrum" / "csvs").iterdir())
    assert len(files) == 11
    for path in files:
        table = opened(path).read()
        columns = [table.arrow(name).fill_null("").to_pylist() for name in table.names]
        records = [dict(zip(table.names, row, strict=True)) for row in zip(*columns, strict=True)]
        assert records == json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_bytes())


@pytest.mark.parametrize(
    ("file", "rows", "separator", "names"),
    [
        ("concrete/Concrete_Data.csv", 1030, ";", None),
        ("airfoil/airfoil_self_noise.dat", 1503, "\t", list("abcdef")),
        ("wine/winequality-red.csv", 1599, ";", None),
        ("wine/winequality-white.csv", 4898, ";", None),
        ("bike/hour.csv", 17379, ",", None),
        ("compas/scores.csv", 7214, ",", None),
    ],
)
def test_plain_files_agree_with_pandas(shared_data, file, rows, separator, names):
    table = opened(shared_data / file, names=names).read()
    frame = pd.read_csv(shared_data / file, sep=separator, names=names)
    assert (table.rows, table.names) == (rows, tuple(frame.columns))
    for name, cells in frame.items():
        if cells.dtype.kind in "if":
            assert table.kind(name) == "number"
            assert_allclose(table.numbers(name), cells, rtol=1e-14)
        else:
            assert values(table, name) == cells.tolist()


def test_heart_disease(shared_data):
    files = sorted((shared_data / "heart").iterdir())
    table = opened(files, names=HEART, na="?", file_column="site").read()
    cells = np.column_stack([table.numbers(name) for name in HEART.split(",")])
    assert (table.rows, np.isfinite(cells).all(axis=1).sum()) == (920, 299)
    assert_array_equal(np.bincount(table.categories("site").codes), [303, 294, 123, 200])
    assert table.categories("sex").values == ("0", "1")
    marked = opened(files, names=HEART, na=["?", "chol=0"]).read()
    assert_array_equal(np.isnan(marked.numbers("chol")), ~(table.numbers("chol") > 0))


def test_air_quality(shared_data):
    table = opened(shared_data / "air_quality/AirQualityUCI.csv", na=-200).read()
    missing = {name: np.isnan(table.numbers(name)).sum() for name in table.names[2:]}
    gases = {"CO(GT)": 1683, "NMHC(GT)": 8443, "NOx(GT)": 1639, "NO2(GT)": 1642}
    assert (len(missing), missing) == (13, dict.fromkeys(missing, 366) | gases)
    hours = np.arange("2004-03-10T18", "2005-04-04T15", dtype="datetime64[h]")
    assert_array_equal(table.times("Date,Time"), hours)


def test_bike_sharing_lacks_165_hours(shared_data):
    times = opened(shared_data / "bike/hour.csv").read().times("dteday,hr")
    assert len(np.setdiff1d(np.arange("2011", "2013", dtype="datetime64[h]"), times)) == 165


def test_adult(shared_data):
    files = [shared_data / "adult" / name for name in ("adult.data", "adult.test")]
    respelt = [">50K.=>50K", "<=50K.=<=50K"]
    complete = [f"{name} is not missing" for name in ADULT.split(",")]
    source = opened(files, names=ADULT, na="?", label="income", relabel=respelt, where=complete)
    table = source.read()
    assert_array_equal(np.bincount(table.files().codes), [30162, 15060])
    assert table.rows + table.filtered == 32561 + 16281
    assert table.categories("income").values == ("<=50K", ">50K")
    assert len(source.notes) == 1


@pytest.mark.parametrize(
    "prediction",
    [
        "--score decile_score --threshold 5",
        "--pred score_text --relabel Low->0 --relabel Medium->1 --relabel High->1",
    ],
)
def test_compas_gives_the_published_error_rates(cli, shared_data, prediction):
    options = f"--label two_year_recid {prediction} --by race --metric fpr --metric fnr --json"
    result = cli("groups", shared_data / "compas/scores.csv", *options.split()).json["result"]
    rates = {
        group["key"]["race"]: [round(100 * s["value"], 2) for s in group["metrics"].values()]
        for group in result["groups"]
    }
    assert (rates["African-American"], rates["Caucasian"]) == ([44.85, 27.99], [23.45, 47.72])


@pytest.mark.parametrize(
    ("model", "overall", "worst"),
    [
        ("ReWeight", 0.8090, 0.6411),
        ("SqrtReWeight", 0.8137, 0.6376),
        ("ReSample", 0.8138, 0.6202),
        ("IRM", 0.6479, 0.0009),
    ],
)
def test_multinli(cli, shared_data, model, overall, worst):
    path = shared_data / "multinli/predictions.parquet"
    result = cli("groups", path, "--pred", f"pred_{model}", "--by", "y,attribute", "--json").json[
        "result"
    ]
    assert round(result["overall"]["metrics"]["accuracy"]["value"], 4) == overall
    assert round(result["worst"]["accuracy"]["value"], 4) == worst
    assert result["worst"]["accuracy"]["key"] == {"y": "2", "attribute": "1"}
