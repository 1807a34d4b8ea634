"""Naming the two tables, which is the same for all three commands."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from benchmarks.accuracy import shift as simulated
from tests.shift.helpers import normal, with_vectors


def sides(report):
    return [table["rows"] for table in report["inputs"]]


def split(values, **options):
    table = normal(0, 20 * sum(range(1, len(values) + 1)))
    table["part"] = np.repeat(values, 20 * np.arange(1, len(values) + 1))
    return sides(shiftaudit.shift(table, split="part", no_classifier=True, **options).to_dict())


def test_the_reference_of_a_split_is_found_or_named():
    assert split(["test", "train"]) == split([2012, 2011]) == [40, 20]
    assert split(["red", "blue"]) == [20, 40]
    assert split([1, 2, 3], reference_value=[1, 3]) == [80, 40]
    assert split([1, 2, 3], reference_value=3, current_value=1) == [60, 20]
    assert split([1, 2, 3], current_value=3) == [60, 60]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 2, 3], {}, "Say which mark the reference"),
        ([1], {}, "not two values"),
        ([1, 2], {"reference_value": 7}, "--reference-value 7"),
        ([1, 2], {"reference_value": [1, 2]}, "values of 'part' of its own"),
        (["a", "b", None], {}, "row 61: 'part' is empty"),
    ],
)
def test_an_unclear_split_is_refused(values, options, message):
    with pytest.raises(shiftaudit.InputError, match=message):
        split(values, **options)


def test_every_way_of_naming_the_tables(cli):
    for rows in (20, 30, 40):
        normal(rows, rows).to_csv(f"{rows}.csv", index=False)

    def run(*arguments):
        return sides(cli("shift", *arguments, "--no-classifier", "--json").json)

    assert sides(shiftaudit.shift(reference="20.csv", current="30.csv").to_dict()) == [20, 30]
    assert run("20.csv", "30.csv") == run("30.csv", "--reference", "20.csv") == [20, 30]
    assert run("20.csv", "30.csv", "40.csv") == [50, 40]
    assert "Give two tables" in cli("shift", "20.csv").text
    assert cli("shift", "20.csv", "30.csv", "--reference", "40.csv").code == 2
    assert cli("shift", "20.csv", "30.csv", "--split", "a").code == 2
    Path("shiftaudit.toml").write_text(
        'data = "40.csv"\n[shift]\nreference = "20.csv"\ncurrent = "30.csv"'
    )
    assert run() == [20, 30]
    assert run("40.csv") == [20, 40]
    assert run("40.csv", "20.csv") == [40, 20]


def test_a_lost_feature_is_an_error_and_a_new_column_a_note():
    with pytest.raises(shiftaudit.InputError, match=r"no column 'b'.*a feature"):
        shiftaudit.shift(normal(0), normal(1, columns="a"))
    report = shiftaudit.shift(normal(0), normal(1, columns="abc"), no_classifier=True)
    assert any("not compared: 'c'" in note for note in report.notes)


def test_an_embedding_must_be_a_list_column():
    with pytest.raises(shiftaudit.InputError, match="holds a list of numbers"):
        shiftaudit.ood(with_vectors(normal(0)), {"vector": [1.5] * 9}, embedding="vector")


@pytest.mark.parametrize("command", ["shift", "estimate", "ood"])
def test_reports_depend_on_neither_the_cores_nor_the_format(cli, command):
    tables = simulated.classes(np.random.default_rng(0), "covariate", 600)
    for name, table in zip("ab", tables, strict=True):
        pd.DataFrame(table).to_csv(f"{name}.csv", index=False)
        pd.DataFrame(table).to_parquet(f"{name}.parquet")
    outputs = ("-o", "r.html", "-o", "r.md", "-o", "r.csv")
    one = cli(command, "a.csv", "b.csv", "--jobs", 1, "--json", *outputs).json
    two = cli(command, "a.parquet", "b.parquet", "--jobs", 2, "--json").json
    assert one["result"] == two["result"]
