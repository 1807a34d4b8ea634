"""Comparing two tables: against a SciPy script, alibi-detect and Evidently."""

from dataclasses import replace
from functools import partial

from benchmarks.harness import Case, Dataset, Environment, Peer

# alibi-detect holds NumPy under 2, which later versions of pyarrow refuse.
ALIBI = Environment("alibi", ("alibi-detect", "pyarrow<21"))
EVIDENTLY = Environment("evidently", ("evidently", "pandas<3", "pyarrow"))


def measurements(rows, current, numbers=20, categories=0, classes=0):
    """The current side has its first column moved. With `classes`, a model's answers too."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(int(current))
    values = rng.normal(size=(rows, numbers))
    values[:, 0] += 0.3 * current
    frame = pd.DataFrame(values).add_prefix("x")
    levels = np.array([f"level-{index}" for index in range(12)], object)
    for index in range(categories):
        frame[f"c{index}"] = levels[rng.integers(len(levels), size=rows)]
    if classes == 2:
        chance = 1 / (1 + np.exp(-2 * values[:, 0] - values[:, 1]))
        return frame.assign(y_true=(rng.random(rows) < chance).astype(int), y_score=chance)
    if classes:
        truth, guess = rng.integers(classes, size=(2, rows))
        return frame.assign(y_true=truth, y_pred=np.where(rng.random(rows) < 0.8, truth, guess))
    return frame


def pair(name, rows, extension="parquet", **shape):
    return [
        Dataset(f"{name}-{side}.{extension}", rows, partial(measurements, current=at, **shape))
        for at, side in enumerate(("reference", "current"))
    ]


SCIPY = Peer("SciPy script", "shift_scipy.py", 3)
PEERS = [
    Peer("alibi-detect", "shift_alibi.py", 3, environment=ALIBI),
    Peer("Evidently", "shift_evidently.py", 8, environment=EVIDENTLY),
]
PLAIN = pair("plain", 500_000)
LABELLED = pair("labelled", 500_000, numbers=15, categories=5, classes=2)
WIDE = pair("wide", 10_000, numbers=1_000)
TESTS_ONLY = {"no_classifier": True}

CASES = [
    Case(
        "2 x 5k rows",
        "shift",
        pair("plain", 5_000),
        peers=[replace(p, target=2) for p in PEERS],
        size="small",
    ),
    Case("2 x 500k rows, no classifier", "shift", PLAIN, TESTS_ONLY, [SCIPY]),
    Case("2 x 500k rows", "shift", PLAIN, peers=PEERS),
    Case("2 x 5M rows", "shift", pair("plain", 5_000_000), size="large"),
    Case("2 x 500k rows, CSV", "shift", pair("plain", 500_000, "csv")),
    Case("2 x 500k rows, categories and labels", "shift", LABELLED),
    Case("2 x 10k rows, 1,000 features", "shift", WIDE),
]
