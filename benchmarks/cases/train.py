"""Training: one grid against scikit-learn's MLP, the default search, and awkward shapes."""

from functools import partial

from benchmarks.harness import Case, Dataset, Peer


def embeddings(rows, features=100, classes=2, sites=2):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    label = rng.integers(classes, size=rows)
    site = np.where(rng.random(rows) < 0.8, label % sites, rng.integers(sites, size=rows))
    x = rng.normal(size=(rows, features)) + rng.normal(0, 0.1, (classes, features))[label]
    x[:, 0] += 3 * (site % 2)
    frame = pd.DataFrame(x.astype("float32")).add_prefix("x")
    return pd.concat([frame, pd.DataFrame({"site": site, "label": label})], axis=1)


def table(name, rows, **shape):
    return Dataset(f"train-{name}.parquet", rows, partial(embeddings, **shape))


BY = {"by": "site,label"}
ERM = BY | {"method": "erm", "repeats": 1, "epochs": 10, "minibatch": 128}
DRO = {"by": "site", "method": "group-dro", "repeats": 1, "epochs": 3, "grid": "l2=0.01"}
MLP = Peer("MLPClassifier", "train_sklearn.py", 2)

CASES = [
    Case("5k rows, ERM's grid", "train", [table("usual", 5000)], ERM, [MLP], "small"),
    Case("50k rows, ERM's grid", "train", [table("usual", 50_000)], ERM, [MLP]),
    Case("500k rows, ERM's grid", "train", [table("usual", 500_000)], ERM, [MLP], "large"),
    Case("5k rows, default methods", "train", [table("usual", 5000)], BY),
    Case("10k rows, 1,000 features", "train", [table("wide", 10_000, features=1000)], ERM, [MLP]),
    Case(
        "20k rows, 1,000 classes",
        "train",
        [table("classes", 20_000, classes=1000)],
        DRO | {"task": "multiclass"},
    ),
    Case("200k rows, 100,000 groups", "train", [table("sites", 200_000, sites=100_000)], DRO),
]
