"""Every metric against scikit-learn or SciPy, with ties, weights and any chunking."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.preprocessing import label_binarize

import shiftaudit
from shiftaudit.metrics.catalogue import NAMES
from shiftaudit.tables.source import Source
from tests.groups.helpers import by_group, rank_in_pieces

CLASSES = ["ant", "bee", "cat"]
PER_CLASS = [f"p_{name}" for name in CLASSES]


def on(function, output="pred", **fixed):
    return lambda t: function(t.y, t[output], sample_weight=t.w, **fixed)


def ece(outcome, confidence, weight):
    bins = pd.cut(confidence, np.linspace(0, 1, 11), include_lowest=True, labels=False)
    return ((outcome - confidence) * weight).groupby(bins).sum().abs().sum() / weight.sum()


def weighted_pearson(t):
    covariance = np.cov(t.y, t.pred, aweights=t.w)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


BINARY = {
    "accuracy": on(sk.accuracy_score),
    "balanced_accuracy": on(sk.balanced_accuracy_score),
    "precision": on(sk.precision_score),
    "recall": on(sk.recall_score),
    "f1": on(sk.f1_score),
    "fpr": lambda t: 1 - on(sk.recall_score, pos_label=0)(t),
    "fnr": lambda t: 1 - on(sk.recall_score)(t),
    "selection_rate": lambda t: np.average(t.pred, weights=t.w),
    "mcc": on(sk.matthews_corrcoef),
    "auc": on(sk.roc_auc_score, "score"),
    "average_precision": on(sk.average_precision_score, "score"),
    "log_loss": on(sk.log_loss, "score"),
    "brier": on(sk.brier_score_loss, "score"),
    "ece": lambda t: ece(t.y, t.score, t.w),
}
MULTICLASS = {
    "accuracy": on(sk.accuracy_score),
    "balanced_accuracy": on(sk.balanced_accuracy_score),
    "precision": on(sk.precision_score, average="macro"),
    "recall": on(sk.recall_score, average="macro"),
    "f1": on(sk.f1_score, average="macro"),
    "mcc": on(sk.matthews_corrcoef),
    "auc": on(sk.roc_auc_score, PER_CLASS, multi_class="ovr"),
    "average_precision": lambda t: sk.average_precision_score(
        label_binarize(t.y, classes=CLASSES), t[PER_CLASS], sample_weight=t.w
    ),
    "log_loss": on(sk.log_loss, PER_CLASS),
    "brier": lambda t: (
        3
        * sk.mean_squared_error(
            label_binarize(t.y, classes=CLASSES), t[PER_CLASS], sample_weight=t.w
        )
    ),
    "ece": lambda t: ece(t[PER_CLASS].idxmax(axis=1) == "p_" + t.y, t[PER_CLASS].max(axis=1), t.w),
}
REGRESSION = {
    "mae": on(sk.mean_absolute_error),
    "mse": on(sk.mean_squared_error),
    "rmse": on(sk.root_mean_squared_error),
    "r2": on(sk.r2_score),
    "bias": lambda t: np.average(t.pred - t.y, weights=t.w),
    "pearson": weighted_pearson,
    "coverage": lambda t: np.average(t.y.between(t.lo, t.hi), weights=t.w),
    "width": lambda t: np.average(t.hi - t.lo, weights=t.w),
    "mean": lambda t: np.average(t.loss, weights=t.w),
}


def binary(rng, rows):
    y = rng.integers(2, size=rows)
    score = np.clip(0.3 * y + rng.random(rows) * 0.7, 0, 1).round(2)
    return pd.DataFrame({"y": y, "pred": (score >= 0.45).astype(int), "score": score}), {}


def multiclass(rng, rows):
    y = rng.integers(3, size=rows)
    votes = rng.multinomial(14, [1 / 3] * 3, rows) + 2 * np.eye(3)[y]
    table = pd.DataFrame(votes / 16, columns=PER_CLASS)
    pred = np.where(rng.random(rows) < 0.6, y, rng.integers(3, size=rows))
    table = table.assign(y=np.take(CLASSES, y), pred=np.take(CLASSES, pred))
    return table, {"score": PER_CLASS[::-1]}


def regression(rng, rows):
    y = rng.normal(50, 10, rows).round(1)
    pred = (y + rng.normal(1, 4, rows)).round(1)
    table = pd.DataFrame({"y": y, "pred": pred, "lo": pred - 5, "hi": pred + rng.random(rows) * 9})
    options = {"lower": "lo", "upper": "hi", "value": "loss", "direction": "lower"}
    return table.assign(loss=rng.normal(size=rows)), options


TASKS = [(binary, BINARY), (multiclass, MULTICLASS), (regression, REGRESSION)]


def make(maker, seed, rows=500):
    rng = np.random.default_rng(seed)
    table, options = maker(rng, rows)
    weights = rng.exponential(size=rows) * (rng.random(rows) > 0.05) if seed % 2 else 1.0
    table = table.assign(g=rng.choice(["NA", "007", "7"], rows), w=weights)
    table["patient"] = rng.integers(40, size=rows)
    return table, options | ({"weight": "w"} if seed % 2 else {})


def cut_into(monkeypatch, edges):
    def parts(source, columns):
        table = source.read(columns)
        return (partial(table.take, rows) for rows in np.split(np.arange(table.rows), edges))

    monkeypatch.setattr(Source, "parts", parts)


def test_every_metric_is_checked():
    assert set(NAMES) == {*BINARY, *MULTICLASS, *REGRESSION}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("maker", "references"), TASKS)
def test_metrics_match_scikit_learn(maker, references, seed, monkeypatch):
    table, options = make(maker, seed)
    cut_into(monkeypatch, np.sort(np.random.default_rng(seed).integers(len(table), size=seed)))
    rank_in_pieces(monkeypatch, [37, 400, 15][seed % 3])
    cluster = {"cluster": "patient"} if seed in (2, 3) else {}

    report = shiftaudit.groups(table, by="g", metric=list(references), **options, **cluster)

    for name, reference in references.items():
        expected = {g: reference(rows) for g, rows in table.groupby("g")}
        assert by_group(report, name) == pytest.approx(expected, abs=1e-9), name
        overall = report.result.overall.metrics[name]
        assert overall.value == pytest.approx(reference(table), abs=1e-9), name
        assert overall.low < overall.value < overall.high, name


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("maker", "references"), TASKS)
def test_chunking_changes_no_interval(maker, references, seed, monkeypatch):
    table, options = make(maker, seed)
    options |= {"cluster": "patient"} if seed > 1 else {}

    def scores():
        report = shiftaudit.groups(table, by="g", metric=list(references), **options)
        return report.to_frame()[["n", "value", "low", "high", "se"]].to_numpy(float)

    whole = scores()
    cut_into(monkeypatch, [0, 1, 2, 77, 77, 300])
    assert scores() == pytest.approx(whole, rel=1e-7)


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(("maker", "references"), TASKS)
def test_standard_errors_agree_with_a_bootstrap_of_clusters(maker, references, seed):
    table, options = make(maker, seed, rows=2000)
    # Every row three times: an estimate that ignored the clusters would be √3 too sure.
    tripled = pd.concat([table.assign(patient=range(len(table)))] * 3)
    names = [name for name in references if name not in ("ece", "average_precision")]
    plain = shiftaudit.groups(table, by="g", metric=names, **options).result.overall
    clustered = shiftaudit.groups(tripled, by="g", metric=names, cluster="patient", **options)
    resampled = table.sample(150 * len(table), replace=True, random_state=0)
    resampled["g"] = np.arange(len(resampled)) // len(table)
    draws = shiftaudit.groups(resampled, by="g", metric=names, **options)

    for name in names:
        spread = np.std(list(by_group(draws, name).values()))
        assert plain.metrics[name].se == pytest.approx(spread, rel=0.25), name
        assert clustered.result.overall.metrics[name].se == pytest.approx(spread, rel=0.25), name


def test_accuracy_has_the_exact_binomial_interval():
    table = pd.DataFrame({"y": 1, "pred": [1] * 17 + [0] * 6, "g": "a"})
    score = shiftaudit.groups(table, by="g").result.overall.metrics["accuracy"]
    assert (score.low, score.high) == pytest.approx(stats.binomtest(17, 23).proportion_ci())


def test_bias_has_students_interval_and_pearson_is_scipys():
    table, _ = make(regression, 0, rows=25)
    scores = shiftaudit.groups(table, by="g", metric=["bias", "pearson"]).result.overall.metrics
    expected = stats.ttest_1samp(table.pred - table.y, 0).confidence_interval()
    assert (scores["bias"].low, scores["bias"].high) == pytest.approx(expected)
    assert scores["pearson"].value == pytest.approx(stats.pearsonr(table.y, table.pred)[0])


def test_the_standard_error_of_auc_is_delongs():
    table, _ = make(binary, 0, rows=80)
    positive, negative = (table.score[table.y == y].to_numpy() for y in (1, 0))
    wins = (positive[:, None] > negative) + 0.5 * (positive[:, None] == negative)
    variance = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))
    score = shiftaudit.groups(table, by="g", metric="auc").result.overall.metrics["auc"]
    assert score.se == pytest.approx(np.sqrt(variance))


@pytest.mark.parametrize("scale", [1e-200, 1, -1, 1e200])
def test_auc_is_exact_for_any_scores_and_any_number_of_groups(scale):
    rng = np.random.default_rng(0)
    values = [-3, -1, -0.0, 0.0, 1e-30, 1, np.nextafter(1, 2), 700]
    for chosen in (values, values[2:]):
        table = pd.DataFrame({"score": rng.choice(chosen, 600) * scale})
        table = table.assign(y=rng.integers(2, size=600), g=rng.integers(90, size=600))
        expected = {
            str(g): sk.roc_auc_score(rows.y, rows.score) if rows.y.nunique() == 2 else None
            for g, rows in table.groupby("g")
        }
        assert by_group(shiftaudit.groups(table, by="g", metric="auc")) == pytest.approx(expected)


def test_a_metrics_other_names_are_understood():
    report = shiftaudit.groups(make(binary, 0)[0], by="g", metric=["TPR", "roc-auc"])
    assert list(report.result.worst) == ["recall", "auc"]


def test_r2_survives_a_huge_mean(monkeypatch):
    table, _ = make(regression, 0)
    table[["y", "pred"]] += np.where(table.g == "7", 1e9, 0)[:, None]
    cut_into(monkeypatch, [10, 200])
    expected = {g: sk.r2_score(rows.y, rows.pred) for g, rows in table.groupby("g")}
    assert by_group(shiftaudit.groups(table, by="g", metric="r2")) == pytest.approx(expected, 1e-9)


def test_ece_is_shown_beside_its_value_under_perfect_calibration():
    rng = np.random.default_rng(0)
    score = rng.random(40_000)
    table = pd.DataFrame({"y": rng.random(40_000) < score, "score": score})
    table["g"] = np.arange(40_000) // 100
    groups = shiftaudit.groups(table, by="g", metric="ece").result.groups
    found, ideal = np.mean(
        [(g.metrics["ece"].value, g.metrics["ece"].if_calibrated) for g in groups], 0
    )
    assert found > 0.05
    assert ideal == pytest.approx(found, rel=0.06)


@pytest.mark.parametrize(
    ("late", "task"),
    [
        ({"y": 2, "pred": 2}, "multiclass"),
        ({"y": 0.5, "pred": 0.7}, "regression"),
        ({"y": 1, "pred": 0.7}, "binary"),
    ],
)
def test_a_late_chunk_that_changes_the_task_gives_the_whole_tables_answer(late, task, monkeypatch):
    table = make(binary, 0)[0][["y", "pred", "g"]]
    table = pd.concat([table, pd.DataFrame([late | {"g": "late"}])])
    whole = shiftaudit.groups(table, by="g")
    cut_into(monkeypatch, [100, 499])
    chunked = shiftaudit.groups(table, by="g")
    assert chunked.record.settings == whole.record.settings
    assert chunked.record.settings["task"] == task
    assert by_group(chunked) == pytest.approx(by_group(whole))
