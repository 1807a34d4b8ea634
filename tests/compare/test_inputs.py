"""Columns, files and long tables give one answer, and rows are never paired by guesswork."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from shiftaudit.tables.readers import parquet
from tests.compare.helpers import changes, flat, model, result_of, two_models

JOIN = ("compare", "old.csv", "--with", "new=new.csv", "--by", "g")


@pytest.fixture
def frame():
    return two_models(90)


def own_rows(frame, name):
    kept = frame[["id", "g", "y", "w", "patient"]]
    return kept.assign(y_pred=frame[name], y_score=frame[f"p_{name}"])


@pytest.fixture
def files(frame):
    old, new = own_rows(frame, "old"), own_rows(frame, "new").sample(frac=1, random_state=0)
    old.to_csv("old.csv", index=False)
    new.to_csv("new.csv", index=False)
    return old, new


def test_columns_files_and_a_long_table_agree(frame, files):
    shared = {"by": "g", "metric": ["f1", "auc"], "weight": "w", "cluster": "patient"}
    scores = {"old": "p_old", "new": "p_new"}
    expected = pytest.approx(flat(result_of(frame, pred=["old", "new"], score=scores, **shared)))
    old, new = files
    long = pd.concat([old.assign(model="old"), new.assign(model="new")])
    bare = {"new": new[["id", "y_pred", "y_score"]]}
    labels = frame[["id", "g", "y", "w", "patient"]]

    assert flat(result_of("old.csv", with_="new=new.csv", id="id", **shared)) == expected
    assert flat(result_of("old.csv", with_=bare, id="id", **shared)) == expected
    assert (
        flat(result_of(labels, with_={"old": Path("old.csv")} | bare, id="id", **shared))
        == expected
    )
    assert flat(result_of(long, model_column="model", id="id", **shared)) == expected


def test_ids_and_labels_match_across_spellings_and_formats(frame, files):
    respelt = files[1].assign(id=files[1].id.astype(float), y=files[1].y.astype(bool))
    respelt.to_csv("new.csv", index=False)
    files[0].to_parquet("old.parquet")
    found = changes(result_of("old.parquet", with_="new=new.csv", id="id"))[None]
    assert found["fixed"] == ((frame.new == frame.y) & (frame.old != frame.y)).sum()


def test_ids_that_differ_by_leading_zeros_are_different_cases():
    old = {"id": ["7", "007"], "y": [0, 1], "y_pred": [0, 1]}
    new = {"id": ["007", "7"], "y_pred": [1, 0]}
    assert changes(result_of(old, with_={"new": new}, id="id"))[None]["broken"] == 0


def test_a_label_keeps_its_own_files_decimal_mark():
    Path("old.csv").write_text("id;y;y_pred\n1;1,500;1,5\n2;2,250;2,25\n3;3,125;3,125\n")
    Path("new.csv").write_text("id,y_pred\n3,4.125\n2,3.25\n1,2.5\n")
    result = result_of("old.csv", with_="new=new.csv", id="id", metric="bias", task="regression")
    assert changes(result)[None]["differences"]["bias"]["value"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda new: pd.concat([new, new[new.id == 7]]), "1 duplicate ID: id=7 is at new.csv"),
        (lambda new: new[new.id != 7], "new.csv has no match for 1 row of old.csv, such as id=7"),
        (lambda new: pd.concat([new, new[:1].assign(id=999)]), "old.csv has no match for 1 row"),
        (lambda new: new.assign(y=new.y.mask(new.id == 7, 1 - new.y)), "label 'y' differs"),
        (lambda new: new.assign(id=new.id.mask(new.id == 7)), "the ID 'id' is missing"),
        (lambda new: new.drop(columns="id"), "new.csv has no column 'id'"),
        (lambda new: new[["id", "y"]], "new.csv has no prediction column"),
        (lambda new: new.assign(y_pred=new.y_pred.map({0: "cat", 1: "dog"})), "'cat'"),
    ],
)
def test_files_that_do_not_line_up_are_refused(cli, files, spoil, words):
    spoil(files[1]).to_csv("new.csv", index=False)
    run = cli(*JOIN, "--id", "id")
    assert run.code == 2
    assert words in run.text


def test_files_are_paired_by_position_only_on_request(cli, frame, files):
    assert "--pair-by-position" in cli(*JOIN).err
    assert "label 'y' differs" in cli(*JOIN, "--pair-by-position").text
    own_rows(frame, "new")[1:].to_csv("new.csv", index=False)
    assert "has 90 rows and new.csv has 89" in cli(*JOIN, "--pair-by-position").text
    own_rows(frame, "new").to_csv("new.csv", index=False)
    by_id = cli(*JOIN, "--id", "id", "--json").json["result"]
    assert cli(*JOIN, "--pair-by-position", "--json").json["result"] == by_id


@pytest.mark.parametrize("other_has_all", [True, False])
def test_where_filters_the_main_table_of_a_join(frame, files, other_has_all):
    new = files[1] if other_has_all else files[1][files[1].g == "a"]
    bare = {"new": new[["id", "y_pred"]]}
    report = shiftaudit.compare("old.csv", with_=bare, id="id", where="g=a").to_dict()
    assert changes(report["result"])[None]["n"] == (frame.g == "a").sum()
    assert report["inputs"][0]["rows"] == 90
    assert report["inputs"][0]["left_out"] == {"--where": (frame.g != "a").sum()}


def test_groups_that_differ_between_files_are_noted(cli, files):
    files[1].assign(g="z").to_csv("new.csv", index=False)
    assert "'g' differs for new in 90 rows" in cli(*JOIN, "--id", "id").text


def test_a_long_table_must_hold_every_case_for_every_model(files):
    long = pd.concat([files[0].assign(model="old"), files[1][1:].assign(model="new")])
    with pytest.raises(shiftaudit.InputError, match="'new' has no match for 1 row"):
        result_of(long, model_column="model", id="id")


def test_a_missing_prediction_is_never_dropped_for_one_model_alone(frame):
    frame = frame.assign(new=frame.new.mask(frame.id < 10), y=frame.y.mask(frame.id == 50))
    with pytest.raises(shiftaudit.InputError, match="--missing-pred"):
        result_of(frame, pred=["old", "new"])
    report = shiftaudit.compare(frame, pred=["old", "new"], missing_pred="drop").to_dict()
    assert [each["overall"]["n"] for each in report["result"]["models"]] == [79, 79]
    assert report["inputs"][0]["left_out"] == {"no label": 1, "no prediction": 10}
    wrong = changes(result_of(frame, pred=["old", "new"], missing_pred="wrong"))[None]
    assert wrong["broken"] == ((frame.old == frame.y) & (frame.new != frame.y)).sum()


def test_a_column_with_a_usual_name_is_no_models_output(frame):
    frame = frame.assign(y_score=0.5, y_pred=0)
    by_scores = result_of(frame, score={"old": "p_old", "new": "p_new"})
    assert model(by_scores, "new")["overall"]["metrics"]["accuracy"]["value"] == pytest.approx(
        (frame.new == frame.y).mean()
    )
    assert "auc" not in result_of(frame, pred=["old", "new"])["models"][0]["overall"]["metrics"]


def test_score_names_the_model_of_the_main_table(frame):
    files = {"with_": {"new": frame[["id", "p_new"]]}, "id": "id"}
    result = result_of(frame[["id", "y", "p_old"]], score=["old=p_old", "new=p_new"], **files)
    assert result == result_of(frame, score=["old=p_old", "new=p_new"])


def test_pred_may_name_its_model(frame):
    expected = result_of(frame, pred=["old", "new"], score={"old": "p_old", "new": "p_new"})
    frame = frame.rename(columns={"old": "a", "new": "b"})
    named = {"pred": {"old": "a", "new": "b"}, "score": ["old=p_old", "new=p_new"]}
    assert result_of(frame, **named) == expected
    assert result_of(frame, with_={"new": frame}, id="id", **named) == expected


def test_a_column_that_is_named_like_the_model_is_not_taken_on_a_guess(cli, frame, files):
    files[1].assign(new=1).to_csv("new.csv", index=False)
    run = cli(*JOIN, "--id", "id")
    assert run.code == 2
    assert "could be new's: 'new', 'y_pred'" in run.text
    result = cli(*JOIN, "--id", "id", "--pred", "new=y_pred", "--json").json["result"]
    assert changes(result)[None]["fixed"] == ((frame.new == frame.y) & (frame.old != frame.y)).sum()


def test_grouping_by_the_prediction_never_gives_every_model_the_first_ones(files):
    long = pd.concat([files[0].assign(model="old"), files[1].assign(model="new")])
    for data, models in (("old.csv", {"with_": "new.csv"}), (long, {"model_column": "model"})):
        with pytest.raises(shiftaudit.InputError, match="'y_pred' holds the output of new"):
            result_of(data, id="id", by="y_pred", **models)


def test_a_bare_file_names_its_model_and_is_never_overwritten(cli, files):
    bare = ("compare", "old.csv", "--with", "new.csv", "--by", "g", "--id", "id")
    assert cli(*bare, "--json").json == cli(*JOIN, "--id", "id", "--json").json
    assert "would overwrite an input" in cli(*bare, "-o", "new.csv").text


def test_files_whose_rows_are_paired_are_one_model_each(cli, files):
    both = ("compare", "old.csv", "new.csv", "--by", "g")
    refused = cli(*both)
    assert refused.code == 2
    assert "with --id COLUMN, or else by their order, with --pair-by-position" in refused.text
    expected = cli(*JOIN, "--id", "id", "--json").json["result"]
    assert cli(*both, "--id", "id", "--json").json["result"] == expected
    for folder in "ab":
        Path(folder).mkdir()
        files[1].to_csv(f"{folder}/old.csv", index=False)
    result = result_of(["old.csv", "a/old.csv", "b/old.csv"], id="id")
    assert {each["name"] for each in result["models"]} == {"baseline", "a/old.csv", "b/old.csv"}


def test_files_that_each_hold_every_model_are_stacked(frame):
    frame[:40].to_csv("a.csv", index=False)
    frame[40:].to_csv("b.csv", index=False)
    assert changes(result_of(["a.csv", "b.csv"], pred=["old", "new"]))[None]["n"] == 90


def test_a_pattern_names_a_model_for_each_column_that_fits(frame):
    amounts = {"label": "amount", "pred": ["amount_old", "amount_new"]}
    assert result_of(frame, label="amount", pred="amount_*") == result_of(frame, **amounts)
    assert result_of(frame, score="p_*") == result_of(frame, score=["p_old", "p_new"])


@pytest.mark.parametrize("outputs", [{"score": "p"}, {"lower": "low", "upper": "high"}])
def test_a_table_of_labels_needs_none_of_the_models_columns(frame, outputs):
    models = {
        name: frame[["id"]].assign(p=p, low=p - 0.5, high=p + 0.5)
        for name, p in (("old", frame.p_old), ("new", frame.p_new))
    }
    labels = frame[["id", "y"]]
    options = {"id": "id", "task": "binary" if "score" in outputs else "regression"} | outputs
    long = pd.concat([rows.assign(model=name, y=frame.y) for name, rows in models.items()])
    expected = result_of(long, model_column="model", **options)
    assert result_of(labels, with_=models, **options) == expected


def test_ready_results_are_compared_without_labels():
    table = {"old": ["pass", "pass", "fail", "fail"], "new": ["pass", "fail", "pass", "pass"]}
    found = changes(result_of(table, value=["old", "new"]))[None]
    assert (found["fixed"], found["broken"]) == (2, 1)
    assert found["differences"]["accuracy"]["value"] == 0.25


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"pred": "old"}, "needs two models"),
        ({"pred": ["old", "old"]}, "twice"),
        ({"pred": ["old", "new"], "score": "p_old"}, "--score old=p_old"),
        ({"pred": ["old", "new"], "score": "nwe=p_new"}, "Did you mean 'new'"),
        ({"pred": ["old", "new"], "id": "id"}, "leave this out"),
        ({"pred": ["old", "new"], "against": "nwe"}, "Did you mean 'new'"),
        ({"pred": ["old", "new"], "score": "old=p_old", "metric": "auc"}, "--score new=COLUMN"),
        ({"pred": "model_*"}, "matches no column"),
        ({"pred": ["old", "patient"]}, "--task"),
        ({"model_column": "g", "id": "id", "scheduler": "tcp://127.0.0.1:1"}, "--scheduler"),
    ],
)
def test_options_that_make_no_comparison_are_refused(frame, options, words):
    with pytest.raises(shiftaudit.InputError, match=words):
        result_of(frame, **options)


def test_chunks_give_the_answer_of_the_whole_table_though_a_class_comes_late(monkeypatch):
    frame = two_models(1200)
    frame.loc[1150:, ["y", "old", "new"]] = np.random.default_rng(0).integers(3, size=(50, 3))
    options = {"pred": ["old", "new"], "by": ["g", "y"], "metric": ["f1", "mcc"], "weight": "w"}
    whole = result_of(frame, cluster="patient", **options)
    monkeypatch.setattr(parquet, "PART_ROWS", 200)
    frame.to_parquet("both.parquet", row_group_size=200)
    streamed = result_of("both.parquet", cluster="patient", jobs=1, **options)
    assert flat(streamed) == pytest.approx(flat(whole))
    assert result_of("both.parquet", cluster="patient", jobs=3, **options) == streamed


@pytest.mark.parametrize("scores", [["chance", "logit"], ["logit", "chance"]])
def test_a_probability_and_a_raw_score_compare_in_either_order(scores):
    table = pd.DataFrame(
        {"y": [0, 1] * 40, "g": "a", "logit": np.random.default_rng(0).normal(size=80)}
    )
    table["chance"] = 1 / (1 + np.exp(-table.logit))
    assert shiftaudit.compare(table, by="g", score=scores, metric="auc", max_drop=0).passed
