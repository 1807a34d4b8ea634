"""Replaying retraining policies: against a loop of scikit-learn fits."""

from benchmarks.cases.drift import labelled
from benchmarks.harness import Case, Dataset, Peer


def history(rows):
    return [Dataset("stream-labelled.parquet", rows, labelled)]


ALL = {"batch": "batch", "exclude": "site"}
SCHEDULE = ALL | {"retrain": "every=8", "train_on": ["all", "window=10"]}
LOOP = [Peer("scikit-learn loop", "backtest_sklearn.py", 2)]

CASES = [
    Case("10k rows", "backtest", history(10_000), SCHEDULE, LOOP, "small"),
    Case("100k rows", "backtest", history(100_000), SCHEDULE, LOOP),
    Case("1M rows", "backtest", history(1_000_000), SCHEDULE, LOOP, "large"),
    Case("100k rows, 13 policies", "backtest", history(100_000), ALL),
]
