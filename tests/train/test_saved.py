import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import skops.io

import shiftaudit
from shiftaudit import InputError
from tests.train.helpers import QUICK, birds

#: Written once, when the format was new. Never write it again: it stands for users' old files.
FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1.skops"
NEW_BIRDS = pd.DataFrame(
    {"call": ["007", "trill", None], "tint": [0.1, 0.9, 0.5], "wing": [18.0, 27.0, None]}
)
GBM = {"model": "gbm", "grid": None, "epochs": None, "hidden": None}


def saved(table, **options):
    """The model from its file, and the test rows with what `train` predicted for them."""
    usual = {"by": "background", "split": "split", "method": ["erm", "reweight"], **QUICK}
    shiftaudit.train(table, **usual | options, save_model="m.skops", write_rows="rows.parquet")
    written = pd.read_parquet("rows.parquet")
    return shiftaudit.load_model("m.skops"), table.iloc[written.row], written


def test_the_first_format_still_opens_and_predicts_the_same():
    model = shiftaudit.load_model(FORMAT_1)
    assert model.predict(NEW_BIRDS).tolist() == ["no", "yes", "no"]
    np.testing.assert_allclose(
        model.predict_proba(NEW_BIRDS)[:, 1], [0.10747, 0.82538, 0.47582], atol=1e-4
    )


@pytest.mark.parametrize("options", [{}, {"threshold": 0.9}, GBM | {"method": "reweight"}])
def test_a_loaded_model_repeats_the_test_predictions_from_raw_rows(options):
    model, raw, written = saved(birds(500), **options)
    raw.to_csv("raw.csv", index=False)
    for rows in (raw[raw.columns[::-1]], pa.Table.from_pandas(raw), "raw.csv"):
        assert model.predict(rows).tolist() == written.y_pred.tolist()
        np.testing.assert_allclose(model.predict_proba(rows)[:, 1], written.y_score, atol=1e-6)


@pytest.mark.parametrize("options", [{}, GBM | {"method": "erm"}])
def test_several_classes_and_regression(options):
    table = birds(200)
    model, raw, written = saved(table.assign(label=np.arange(200) % 3 * 10), **options)
    assert model.predict(raw).tolist() == written.y_pred.astype(int).tolist()
    np.testing.assert_allclose(model.predict_proba(raw), written.filter(like="proba_"), atol=1e-6)
    model, raw, written = saved(table.assign(label=1e6 + table.tint), **options)
    np.testing.assert_allclose(model.predict(raw), written.y_pred, rtol=0, atol=1e-6)
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("labels", [[False, True], ["007", "7"], [-1, 1]])
def test_labels_come_back_as_the_table_had_them(labels):
    table = birds(200).assign(label=lambda rows: np.array(labels)[(rows.label == "yes") * 1])
    found = saved(table)[0].classes_.tolist()
    assert [(type(label), label) for label in found] == [(type(label), label) for label in labels]


def test_an_embedding_column():
    table = birds(200).assign(tint=lambda rows: [[tint, -tint, 1] for tint in rows.tint])
    model, raw, written = saved(table)
    assert model.predict(raw).tolist() == written.y_pred.tolist()
    with pytest.raises(InputError, match="trained on 3"):
        model.predict(raw.assign(tint=[[1.0, 2.0]] * len(raw)))


def test_a_missing_feature_is_named():
    with pytest.raises(InputError, match="no column 'tint'"):
        shiftaudit.load_model(FORMAT_1).predict(NEW_BIRDS.drop(columns="tint"))


def test_corrupt_takes_it_without_trust(cli):
    table = birds(300, seed=1)
    table.to_parquet("birds.parquet")
    done = cli("corrupt", "birds.parquet", "--model", FORMAT_1, "--jobs", 1, "--json")
    right = shiftaudit.load_model(FORMAT_1).predict(table) == table.label
    assert done.json["result"]["clean"]["metrics"]["accuracy"]["value"] == right.mean()


def test_a_newer_format_is_refused_by_name():
    skops.io.dump({"shiftaudit_format": 2, "novelty": Fraction(1, 3)}, "new.skops")
    with pytest.raises(InputError, match=r"new.skops is in model format 2, .* up to 1. Upgrade"):
        shiftaudit.load_model("new.skops")


def test_other_files_are_refused():
    skops.io.dump(skops.io.load(FORMAT_1) | {"extra": Fraction(1, 3)}, "code.skops")
    skops.io.dump(skops.io.load(FORMAT_1) | {"parameters": np.zeros(3)}, "short.skops")
    shutil.copy(__file__, "text.skops")
    for name, message in [
        ("code.skops", "Untrusted types"),
        ("short.skops", "damaged"),
        ("text.skops", "not a model"),
        ("absent.skops", "no model file"),
    ]:
        with pytest.raises(InputError, match=message):
            shiftaudit.load_model(name)


def test_corrupt_takes_the_label_and_its_merged_classes_from_the_model():
    table = birds().rename(columns={"label": "kind"})
    table["kind"] = np.where(table.kind == "yes", "gull", np.resize(["wren", "lark"], len(table)))
    model, rows, _ = saved(table, label="kind", positive="gull")
    rows = rows[rows.kind != "lark"]
    options = {"model": "m.skops", "corruption": "gain", "strengths": 0.1}

    clean = shiftaudit.corrupt(rows, **options).to_dict()["result"]["clean"]

    right = (model.predict(rows) == "gull") == (rows.kind == "gull")
    assert clean["metrics"]["accuracy"]["value"] == pytest.approx(right.mean())
    with pytest.raises(InputError, match="trained with --positive gull"):
        shiftaudit.corrupt(rows, **options, positive="wren")


def test_a_limit_out_of_range_is_refused_before_a_model_is_saved():
    with pytest.raises(InputError, match="out of range"):
        saved(birds(), fail_under=80)

    assert not Path("m.skops").exists()
