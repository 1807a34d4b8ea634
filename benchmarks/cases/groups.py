"""Scoring groups: against the scripts that people write today, and in awkward shapes."""

from functools import partial

from benchmarks.harness import Case, Dataset, Peer


def predictions(rows, groups=20, classes=2, key="device-{}"):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=rows)
    names = np.array([key.format(index) for index in range(groups)], object)
    frame = pd.DataFrame({"group": names[rng.integers(groups, size=rows)], "y_true": truth})
    if classes > 2:
        wrong = rng.random(rows) < 0.2
        return frame.assign(y_pred=np.where(wrong, rng.integers(classes, size=rows), truth))
    score = 1 / (1 + np.exp(-(2 * truth - 1 + rng.normal(size=rows))))
    return frame.assign(y_pred=(score >= 0.5).astype(int), y_score=score)


def weighted_and_clustered(rows, size=10, make=predictions):
    """Clusters of about `size` rows."""
    import numpy as np

    rng = np.random.default_rng(1)
    return make(rows).assign(w=rng.random(rows), patient=rng.integers(rows // size, size=rows))


def regression(rows):
    import numpy as np

    rng = np.random.default_rng(1)
    truth = rng.normal(size=rows)
    return predictions(rows)[["group"]].assign(y_true=truth, y_pred=truth + rng.normal(size=rows))


def binary(rows, extension="parquet"):
    return Dataset(f"binary.{extension}", rows, predictions)


def huge(extension):
    return Dataset(f"binary.{extension}", 100_000_000, predictions, copies=100)


def shaped(name, **shape):
    return Dataset(f"{name}.parquet", 1_000_000, partial(predictions, **shape))


def pandas_script(target):
    return Peer("pandas + scikit-learn", "groups_pandas.py", target)


FIVE = {"by": "group", "metric": ["accuracy", "precision", "recall", "f1", "auc"]}
ACCURACY = {"by": "group", "metric": "accuracy"}
FAIRLEARN = Peer("fairlearn", "groups_fairlearn.py", 40)
DUCKDB = Peer("DuckDB count", "groups_duckdb.py", 0.5)
MIXED = Dataset("mixed.parquet", 1_000_000, weighted_and_clustered)
MIXED_10M = Dataset("mixed-10k.parquet", 10_000_000, partial(weighted_and_clustered, size=1000))
MIXING = {"weight": "w", "cluster": "patient"}
LONG_KEY = "s3://bucket/exports/2026/site-{:04}/instrument/calibrated/" + "x" * 60

CASES = [
    Case("10k rows", "groups", [binary(10_000)], FIVE, [pandas_script(3)], "small"),
    Case("1M rows", "groups", [binary(1_000_000)], FIVE, [pandas_script(4), FAIRLEARN]),
    Case("10M rows", "groups", [binary(10_000_000)], FIVE, [pandas_script(8)], "large"),
    Case("10M rows, accuracy", "groups", [binary(10_000_000)], ACCURACY, [DUCKDB], "large"),
    Case("100M rows, accuracy", "groups", [huge("parquet")], ACCURACY, size="large"),
    Case("100M rows, accuracy, CSV", "groups", [huge("csv")], ACCURACY, size="large"),
    Case("100M rows", "groups", [huge("parquet")], FIVE, size="large"),
    Case("1M rows, CSV", "groups", [binary(1_000_000, "csv")], FIVE, [pandas_script(3)]),
    Case("1M rows, 1,000 groups", "groups", [shaped("g1k", groups=1000)], FIVE, [pandas_script(5)]),
    Case("1M rows, 100,000 groups", "groups", [shaped("g100k", groups=100_000)], FIVE),
    Case(
        "1M rows, 1,000 groups, HTML",
        "groups",
        [shaped("g1k", groups=1000)],
        FIVE | {"output": "report.html"},
    ),
    Case("1M rows, 1,000 classes", "groups", [shaped("c1k", classes=1000)], {"by": "group"}),
    Case("1M rows, long keys", "groups", [shaped("long", groups=1000, key=LONG_KEY)], FIVE),
    Case("1M rows, weights", "groups", [MIXED], FIVE | {"weight": "w"}),
    Case("10M rows, weights, 10,000 clusters", "groups", [MIXED_10M], FIVE | MIXING, size="large"),
    Case("1M rows, 100,000 clusters", "groups", [MIXED], FIVE | {"cluster": "patient"}),
    Case(
        "1M rows, regression",
        "groups",
        [Dataset("regression.parquet", 1_000_000, regression)],
        {"by": "group"},
    ),
]
