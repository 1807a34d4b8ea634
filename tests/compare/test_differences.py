"""Paired differences against SciPy, scikit-learn, closed forms and simulation."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from benchmarks.accuracy.compare import DESIGNS, rates
from tests.compare.helpers import changes, model, result_of, two_models
from tests.groups.helpers import rank_in_pieces

PAIR = {"label": "y", "pred": ["old", "new"], "score": {"old": "p_old", "new": "p_new"}}
AMOUNTS = {"label": "amount", "pred": ["amount_old", "amount_new"]}


def overall(frame, metric, name="new", **options):
    return changes(result_of(frame, metric=metric, **options), name)[None]["differences"][metric]


def table_of(both, fixed, broken, neither):
    counts = [both, fixed, broken, neither]
    return {"y": np.ones(sum(counts), int)} | {
        name: np.repeat(right, counts)
        for name, right in (("old", [1, 0, 1, 0]), ("new", [1, 1, 0, 0]))
    }


@pytest.mark.parametrize(
    "counts",
    [(5, 0, 0, 0), (0, 6, 0, 0), (3, 1, 7, 2), (50, 9, 9, 4), (900, 12, 70, 18), (0, 0, 1, 0)],
)
def test_accuracy_is_exact_mcnemar_with_the_bounds_of_bonett_and_price(counts):
    _, fixed, broken, _ = counts
    result = result_of(table_of(*counts), pred=["old", "new"], metric="accuracy")
    change, rows = changes(result)[None], sum(counts)
    found = change["differences"]["accuracy"]

    assert (change["fixed"], change["broken"]) == (fixed, broken)
    assert found["value"] == pytest.approx((fixed - broken) / rows)
    for field, side in (("p_value", "two-sided"), ("p_worse", "less")):
        exact = (
            stats.binomtest(fixed, fixed + broken, alternative=side).pvalue if fixed + broken else 1
        )
        assert found[field] == pytest.approx(exact, rel=1e-6)
    up, down = (fixed + 1) / (rows + 2), (broken + 1) / (rows + 2)
    margin = stats.norm.ppf(0.975) * np.sqrt((up + down - (up - down) ** 2) / (rows + 2))
    assert found["low"] == pytest.approx(max(up - down - margin, -1))
    assert found["high"] == pytest.approx(min(up - down + margin, 1))


def test_recall_is_mcnemar_among_the_positives():
    frame = two_models()
    positives = frame[frame.y == 1]
    fixed, broken = (positives.new > positives.old).sum(), (positives.new < positives.old).sum()
    expected = stats.binomtest(fixed, fixed + broken).pvalue
    assert overall(frame, "recall", **PAIR)["p_value"] == pytest.approx(expected)


def test_holm_runs_over_every_group_of_every_model():
    frame = two_models(3000).assign(third=lambda f: np.where(f.id % 9, f.old, 1 - f.old))
    result = result_of(frame, pred=["old", "new", "third"], by="g")
    found = [
        change["differences"]["accuracy"]
        for name in ("new", "third")
        for change in model(result, name)["changes"]["groups"]
    ]
    found.sort(key=lambda each: each["p_value"])
    stepped = np.array([each["p_value"] for each in found]) * np.arange(6, 0, -1)
    expected = np.minimum(np.maximum.accumulate(stepped), 1)
    assert [each["p_adjusted"] for each in found] == pytest.approx(expected)


def test_mae_is_the_paired_t_test():
    frame = two_models()
    old, new = ((frame[f"amount_{name}"] - frame.amount).abs() for name in ("old", "new"))
    test, found = stats.ttest_rel(new, old), overall(frame, "mae", "amount_new", **AMOUNTS)
    assert found["p_value"] == pytest.approx(test.pvalue)
    assert (found["low"], found["high"]) == pytest.approx(test.confidence_interval())


def test_auc_has_delongs_paired_standard_error_with_tied_scores():
    frame = two_models()
    wins = []
    for name in ("p_old", "p_new"):
        gaps = np.subtract.outer(*(frame[name][frame.y == side].to_numpy() for side in (1, 0)))
        wins.append((np.sign(gaps) + 1) / 2)
    gain = wins[1] - wins[0]
    variance = sum(stats.sem(gain.mean(axis=axis)) ** 2 for axis in (0, 1))
    found = overall(frame, "auc", **PAIR)
    assert (found["value"], found["se"]) == pytest.approx((gain.mean(), np.sqrt(variance)))


@pytest.mark.parametrize("options", [{}, {"weight": "w", "cluster": "patient"}])
def test_ranking_in_pieces_gives_each_group_its_own_answer(options, monkeypatch):
    frame, names = two_models(4000), ["auc", "average_precision"]

    def figures(change):
        return [change["differences"][name][field] for name in names for field in ("value", "se")]

    alone = {
        g: figures(changes(result_of(rows, metric=names, **PAIR, **options))[None])
        for g, rows in [(None, frame), *frame.groupby("g")]
    }
    rank_in_pieces(monkeypatch, 90)
    for g, change in changes(result_of(frame, by="g", metric=names, **PAIR, **options)).items():
        assert figures(change) == pytest.approx(alone[g])


def weighted_pearson(truth, pred, sample_weight):
    spread = np.cov(truth - 1e6, pred - 1e6, aweights=sample_weight)
    return spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])


REFERENCES = {
    "accuracy": ("y", "", metrics.accuracy_score),
    "precision": ("y", "", metrics.precision_score),
    "f1": ("y", "", metrics.f1_score),
    "mcc": ("y", "", metrics.matthews_corrcoef),
    "balanced_accuracy": ("y", "", metrics.balanced_accuracy_score),
    "auc": ("y", "p_", metrics.roc_auc_score),
    "average_precision": ("y", "p_", metrics.average_precision_score),
    "brier": ("y", "p_", metrics.brier_score_loss),
    "rmse": ("amount", "amount_", metrics.root_mean_squared_error),
    "r2": ("amount", "amount_", metrics.r2_score),
    "pearson": ("amount", "amount_", weighted_pearson),
}


def by_perturbation(difference, weight, cluster, counted=True):
    """The value, and its standard error from nudging each cluster's weight in turn.

    A cluster's part is divided by the share of the `counted` weight that the others hold.
    """
    pull = weight * counted / np.sum(weight * counted)
    value, step, variance = difference(weight), 1e-4, 0
    for each in np.unique(cluster):
        nudged = difference(weight * (1 + step * (cluster == each)))
        variance += ((nudged - value) / step) ** 2 / (1 - pull[cluster == each].sum())
    return value, np.sqrt(variance)


@pytest.mark.parametrize("metric", REFERENCES)
def test_weighted_clustered_difference_matches_perturbing_scikit_learn(metric):
    frame = two_models(300).assign(patient=lambda f: f.id % 12)
    label, prefix, function = REFERENCES[metric]

    def difference(weight):
        score = partial(function, frame[label].to_numpy(), sample_weight=weight)
        return score(frame[f"{prefix}new"].to_numpy()) - score(frame[f"{prefix}old"].to_numpy())

    options = PAIR if label == "y" else AMOUNTS
    found = overall(frame, metric, options["pred"][1], weight="w", cluster="patient", **options)
    selected = (frame.old | frame.new).to_numpy()
    counted = {"precision": selected, "f1": selected | frame.y.to_numpy()}.get(metric, True)
    expected = by_perturbation(difference, frame.w.to_numpy(), frame.patient.to_numpy(), counted)
    assert (found["value"], found["se"]) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("metric", ["f1", "auc", "average_precision"])
def test_multiclass_difference_matches_perturbing_scikit_learn(metric):
    rng, rows = np.random.default_rng(0), 240
    truth = rng.integers(3, size=rows)
    table = {"y": truth, "patient": np.arange(rows) % 10}
    hot, chances = np.eye(3)[truth], {}
    for name in ("old", "new"):
        raw = np.exp(hot + rng.normal(size=(rows, 3)))
        chances[name] = raw / raw.sum(axis=1, keepdims=True)
        table |= {f"{name}_{code}": chances[name][:, code] for code in range(3)}
    function = {
        "f1": lambda p, w: metrics.f1_score(truth, p.argmax(1), average="macro", sample_weight=w),
        "auc": lambda p, w: metrics.roc_auc_score(hot, p, sample_weight=w),
        "average_precision": lambda p, w: metrics.average_precision_score(hot, p, sample_weight=w),
    }[metric]
    score = {name: [f"{name}_{code}" for code in range(3)] for name in chances}
    found = overall(table, metric, score=score, cluster="patient")
    expected = by_perturbation(
        lambda w: function(chances["new"], w) - function(chances["old"], w),
        np.ones(rows),
        table["patient"],
    )
    assert (found["value"], found["se"]) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize("design", ["40 rows", "40 clusters of 10, weighted"])
@pytest.mark.parametrize("names", [["accuracy", "f1", "auc"], ["rmse", "r2"]])
def test_intervals_cover_and_tests_keep_their_level(design, names):
    for coverage, false_alarms in rates(DESIGNS[design], names, 250, 150_000).values():
        assert coverage >= 0.9
        assert false_alarms <= 0.09


@pytest.mark.parametrize("metric", ["accuracy", "f1", "auc", "log_loss", "ece"])
def test_a_model_does_not_differ_from_its_copy(metric):
    frame = two_models().assign(new=lambda f: f.old, p_new=lambda f: f.p_old)
    found = overall(frame, metric, **PAIR)
    assert (found["value"], found["p_value"]) == (0, 1)


def test_two_perfect_rankings_of_few_rows_leave_the_difference_open():
    table = {"y": [0, 0, 0, 1, 1, 1], "old": np.arange(6) / 10, "new": np.arange(6) / 7}
    found = overall(table, "auc", score=["old", "new"])
    assert found["low"] < -0.2 < 0.2 < found["high"]


def test_copies_of_a_row_are_no_more_evidence_once_they_are_a_cluster():
    once = pd.DataFrame(table_of(90, 0, 4, 6)).reset_index()
    copied = pd.concat([once] * 20)
    assert overall(copied, "accuracy", pred=["old", "new"])["p_value"] < 1e-9
    assert overall(copied, "accuracy", pred=["old", "new"], cluster="index")["p_value"] > 0.1


@pytest.mark.parametrize(("old", "new", "worse"), [(1, -3, True), (3, -1, False), (1, -1, False)])
def test_bias_is_worse_only_when_it_is_further_from_zero(old, new, worse):
    rng = np.random.default_rng(0)
    truth, noise = rng.normal(size=200), rng.normal(size=200)
    noise -= noise.mean()
    table = {"y": truth, "old": truth + noise + old, "new": truth + 1.1 * noise + new}
    found = overall(table, "bias", pred=["old", "new"])
    assert found["value"] == pytest.approx(new - old)
    assert (found["p_worse"] < 0.05) == worse


def test_runs_are_the_observations_of_a_paired_t_test():
    frame = pd.concat([two_models(200, seed).assign(run=seed) for seed in range(5)])
    old, new = ((frame[name] == frame.y).groupby(frame.run).mean() for name in ("old", "new"))
    test = stats.ttest_rel(new, old)
    found = overall(frame, "accuracy", repeat_column="run", **PAIR)
    assert found["p_value"] == pytest.approx(test.pvalue)
    assert (found["low"], found["high"]) == pytest.approx(test.confidence_interval())
