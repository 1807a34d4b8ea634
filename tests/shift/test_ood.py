import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import shiftaudit
from benchmarks.accuracy import shift as simulated
from shiftaudit.models import novelty
from shiftaudit.stats.conformal import conformal_p_values
from tests.shift.helpers import normal, with_vectors


def scored(reference, current, **options):
    report = shiftaudit.ood(reference, current, write_rows="rows.parquet", jobs=1, **options)
    return report, pd.read_parquet("rows.parquet")


@pytest.mark.parametrize("method", ["knn", "mahalanobis", "density", "ensemble", "max-probability"])
def test_the_flag_rate_is_the_one_asked_for(method):
    usual, moved = np.mean([simulated.flag_rates(method, seed) for seed in range(6)], axis=0)
    assert usual == pytest.approx(0.05, abs=0.015)
    assert moved < 0.1 if method == "max-probability" else moved > 0.9


def test_distances_match_scipy():
    known, rows = normal(0, 3_000, "abc").cumsum(axis=1).to_numpy(), normal(1, 50, "abc").to_numpy()
    expected = cdist(rows, [known.mean(axis=0)], "mahalanobis", VI=np.linalg.inv(np.cov(known.T)))
    assert novelty.mahalanobis_distance(known)(rows) == pytest.approx(expected[:, 0], rel=1e-3)
    found = novelty.neighbour_distance(known, np.random.default_rng(0))(rows)
    exact = np.sort(cdist(rows, known))[:, :5].mean(axis=1)
    assert (found > exact - 1e-5).all() and np.corrcoef(found, exact)[0, 1] > 0.97


def test_conformal_p_values_count_ties():
    found = conformal_p_values(np.array([3.0, 1, 2, 2]), np.array([0.0, 2, 9]))
    assert found.tolist() == [1, 0.8, 0.2]


def test_the_written_rows_agree_with_the_report():
    report, rows = scored(normal(0), normal(1).assign(id=range(400)), alpha=0.1)
    assert rows.id.tolist() == list(range(400))
    assert (rows.ood_flagged == (rows.ood_p_value <= 0.1)).all()
    assert rows.ood_flagged.mean() == report.result.flagged.overall.metrics["flag_rate"].value


@pytest.mark.parametrize("method", ["knn", "mahalanobis", "density"])
def test_new_categories_gaps_and_wild_values_are_flagged(method):
    current = pd.DataFrame({"a": [0, 0, np.nan, 1e100], "b": 0.0, "c": ["x", "new", "x", "x"]})
    _, rows = scored(normal(0).assign(c=["x", "z"] * 200), current, method=method)
    assert rows.ood_flagged.tolist() == [False, True, True, True]


def test_copies_in_the_reference_do_not_inflate_the_flag_rate():
    _, rows = scored(pd.concat([normal(0)] * 5), normal(1, 2_000))
    assert rows.ood_flagged.mean() < 0.1


def test_an_embedding_replaces_the_features():
    current = with_vectors(normal(1) + 6 * (np.arange(400) < 100)[:, None]).assign(a=99.5)
    _, rows = scored(with_vectors(normal(0)).assign(a=0.5), current, embedding="vector")
    assert rows.ood_flagged[:100].all() and rows.ood_flagged[100:].mean() < 0.12


def test_the_users_own_ensemble():
    current = normal(1, columns="abc") * 3
    _, rows = scored(normal(0, columns="abc"), current, method="ensemble", members="a,b,c")
    assert rows.ood_score.tolist() == pytest.approx(current.std(axis=1, ddof=0).tolist())


def test_groups_performance_and_the_gate(sample_data):
    tables = sample_data / "preds_before.parquet", sample_data / "preds.parquet"
    report, rows = scored(*tables, by="device", fail_over=0.2)
    assert not report.passed and report.result.flagged.worst["flag_rate"].key == {"device": "D"}
    found = {
        g.key["flagged"]: g.metrics["accuracy"].value for g in report.result.performance.groups
    }
    expected = (rows.y_true == rows.y_pred).groupby(rows.ood_flagged).mean()
    assert found == pytest.approx({"no": expected[False], "yes": expected[True]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 0.001}, "no row could be flagged"),
        ({"method": "ensemble"}, "reference's labels"),
        ({"method": "max-probability"}, "needs class probabilities"),
        ({"members": "a,b"}, "needs --method ensemble"),
        ({"fail_under": 0.5}, "--fail-over"),
    ],
)
def test_what_cannot_work_is_refused(options, message):
    with pytest.raises(shiftaudit.InputError, match=message):
        shiftaudit.ood(normal(0), normal(1), **options)
