"""Leaving groups out: against a scikit-learn script that does the same fits on every core."""

from functools import partial

from benchmarks.harness import Case, Dataset, Peer


def readings(rows, features=30, groups=50, classes=0, missing=0.0, text=0):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    group = rng.integers(groups, size=rows)
    values = rng.normal(size=(rows, features)) + 0.3 * rng.normal(size=(groups, features))[group]
    values[:, 1:] += 0.5 * values[:, :-1]
    signal = values @ rng.normal(size=features) / features**0.5 + rng.normal(size=rows)
    values[rng.random(values.shape) < missing] = np.nan
    frame = pd.DataFrame(values, columns=[f"x{index}" for index in range(features)])
    for index in range(text):
        frame[f"c{index}"] = rng.choice(list("abcdefghij"), rows)
    return frame.assign(
        group=[f"device-{index}" for index in group],
        y_true=pd.qcut(signal, classes, labels=False) if classes else signal,
    )


def weighted_and_clustered(rows):
    import numpy as np

    rng = np.random.default_rng(1)
    return readings(rows).assign(w=rng.random(rows), patient=rng.integers(rows // 10, size=rows))


def case(name, rows, model="linear", target=None, size="usual", extension="parquet", **shape):
    stem = "-".join(["logo", *(f"{key}{value}" for key, value in shape.items())])
    table = Dataset(f"{stem}.{extension}", rows, partial(readings, **shape))
    peers = [Peer("scikit-learn", "logo_sklearn.py", target, [model])] if target else []
    return Case(name, "logo", [table], {"target": "group", "model": model}, peers, size)


CASES = [
    case("2k rows, ridge", 2000, target=2, size="small"),
    case("200k rows, ridge", 200_000, target=4),
    case("200k rows, logistic", 200_000, target=2, classes=2),
    case("200k rows, gbm", 200_000, "gbm", target=1),
    case("2M rows, ridge", 2_000_000, size="large"),
    case("2M rows, logistic", 2_000_000, size="large", classes=2),
    case("200k rows, gaps and text", 200_000, target=2, classes=2, missing=0.02, text=3),
    case("200k rows, CSV", 200_000, extension="csv"),
    case("200k rows, 1,000 groups", 200_000, groups=1000),
    case("20k rows, 1,000 features", 20_000, target=2, features=1000),
    case("20k rows, 100 classes", 20_000, target=2, classes=100, groups=5),
    Case(
        "20k rows, 1,000 classes",
        "logo",
        [Dataset("logo-many-classes.parquet", 20_000, partial(readings, classes=1000, groups=5))],
        {"target": "group", "task": "multiclass"},
        [Peer("scikit-learn", "logo_sklearn.py", 2, ["linear"])],
        "large",
    ),
    Case(
        "200k rows, weights and clusters, HTML",
        "logo",
        [Dataset("logo-mixed.parquet", 200_000, weighted_and_clustered)],
        {"target": "group", "weight": "w", "cluster": "patient", "output": "report.html"},
    ),
]
