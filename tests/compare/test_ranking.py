"""The ranking, the gates and the page."""

import numpy as np
import pandas as pd
import pytest

import shiftaudit
from tests.compare.helpers import model, result_of

MULTINLI = {
    "pred_ReWeight": (0.8090, 0.6411),
    "pred_SqrtReWeight": (0.8137, 0.6376),
    "pred_ReSample": (0.8138, 0.6202),
    "pred_IRM": (0.6479, 0.0009),
}
COMPARE = ("compare", "both.csv", "--pred", "old", "--pred", "new", "--by", "g")


def test_multinli_ranks_differently_by_worst_group_and_by_average(shared_data):
    path = shared_data / "multinli" / "predictions.parquet"
    result = result_of(path, pred=sorted(MULTINLI), by="y,attribute")
    assert [each["name"] for each in result["models"]] == list(MULTINLI)
    assert [each["rank_by_average"] for each in result["models"]] == [3, 2, 1, 4]
    assert not result["rankings_agree"]
    for each in result["models"]:
        worst, overall = each["worst"]["accuracy"], each["overall"]["metrics"]["accuracy"]
        assert (round(overall["value"], 4), round(worst["value"], 4)) == MULTINLI[each["name"]]
        assert worst["key"] == {"y": "2", "attribute": "1"}


def write(**groups):
    """Each group's rows, and the ranges of them that the old and the new model get wrong."""
    frames = [
        pd.DataFrame(
            {"g": name, "y": 1, "old": ~np.isin(range(n), old), "new": ~np.isin(range(n), new)}
        )
        for name, (n, old, new) in groups.items()
    ]
    pd.concat(frames).to_csv("both.csv", index=False)


def test_the_page_says_that_the_average_prefers_the_other_model(cli):
    write(large=(900, range(100), range(30)), small=(100, range(15), range(45)))
    run = cli(*COMPARE)
    assert run.code == 0
    assert "old does best in its worst group: accuracy 0.850 (g=small), against 0.550" in run.text
    assert "The average disagrees: it puts new (0.925) before old (0.885)." in run.text
    assert "In g=small, new is worse than old: 0.550 against 0.850." in run.text
    assert "worse in 1 group, better in 1 group" in run.text
    assert all(len(line) <= 80 for line in run.out.splitlines())


def test_beyond_noise_uses_the_pairing(cli):
    """The scores are the same in both cases, and an unpaired test would excuse both."""
    write(a=(1000, range(200), range(212)), b=(100, [], []))
    assert cli(*COMPARE, "--beyond-noise").code == 1
    assert cli(*COMPARE, "--max-drop", 0.012).code == 0
    write(a=(1000, range(200), range(300, 512)), b=(100, [], []))
    assert (run := cli(*COMPARE, "--beyond-noise")).code == 0
    assert "a lead that noise could explain" in run.text
    assert cli(*COMPARE, "--max-drop", 0.01).code == 1


def test_one_group_may_drop_while_the_worst_holds(cli):
    write(a=(100, range(40), range(40)), b=(100, [], range(20)))
    gates = cli(*COMPARE, "--max-group-drop", 0.1, "--json").json["gates"]
    passed = {gate["name"]: gate["passed"] for gate in gates}
    assert passed == {"max-drop (new)": True, "max-group-drop (new)": False}
    assert cli(*COMPARE, "--max-group-drop", 0.1, "--ignore-group", "g=b").code == 0


def test_limits_judge_every_model_but_the_baseline(cli):
    write(a=(100, range(40), range(10)), b=(100, [], []))
    assert cli(*COMPARE, "--fail-under", 0.8).code == 0
    assert cli(*COMPARE, "--fail-under", 0.8, "--against", "new").code == 1


def test_a_model_gains_nothing_from_a_group_that_it_leaves_undefined():
    table = {"g": [*"aabb"], "y": [1, 0, 1, 0], "old": [1, 0, 1, 1], "new": [1, 0, 0, 0]}
    options = {"pred": ["old", "new"], "by": "g", "metric": "precision"}
    report = shiftaudit.compare(table, beyond_noise=True, **options).to_dict()
    assert [each["name"] for each in report["result"]["models"]] == ["old", "new"]
    assert not report["passed"]
    undefined = model(report["result"], "new")["changes"]["groups"][-1]["differences"]["precision"]
    assert undefined["value"] is None
    assert "no positive predictions" in undefined["reason"]


def test_errors_rank_upwards_and_count_the_rows_that_got_closer():
    table = {"y": [0.5, 1.5, 2.5], "far": [2.5, 1.5, 0.0], "near": [0.6, 1.6, 2.6]}
    report = shiftaudit.compare(table, pred=["far", "near"])
    best = report.to_dict()["result"]["models"][0]
    assert (best["name"], best["changes"]["overall"]["fixed"]) == ("near", 2)
    tidy = report.to_frame().query("model == 'near' and metric == 'rmse'")
    assert tidy.difference.iloc[0] == pytest.approx(0.1 - np.sqrt((4 + 6.25) / 3))


def test_a_metric_without_a_direction_ranks_nothing(cli):
    write(a=(100, range(40), range(10)), b=(100, [], []))
    run = cli(*COMPARE, "--metric", "selection_rate", "--max-gap", 0.2)
    assert run.code == 0
    assert "cannot be ranked" in run.text


def test_the_headline_says_when_a_model_is_behind_for_want_of_a_score(cli):
    table = {"g": list("aabb"), "y": [1, 0, 1, 0], "old": [1, 1, 1, 1], "new": [1, 0, 0, 0]}
    pd.DataFrame(table).to_csv("both.csv", index=False)
    run = cli("compare", "both.csv", "--pred", "old,new", "--by", "g", "--metric", "precision")
    assert "new ranks behind it, as its precision is undefined in 1 group" in run.text
