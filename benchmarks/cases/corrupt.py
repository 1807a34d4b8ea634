"""Corruption curves: against a plain loop, against the predict calls alone, and in odd shapes."""

from functools import partial

from benchmarks.harness import WORK, Case, Dataset, Peer


def readings(rows, features=20, groups=0):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    slopes = rng.normal(size=features)
    values = rng.normal(size=(rows, features))
    signal = values @ slopes + rng.normal(size=rows)
    frame = pd.DataFrame(values + 5, columns=[f"x{place}" for place in range(features)])
    frame = frame.assign(y_true=(signal > 0).astype(int))
    return frame.assign(group=rng.integers(groups, size=rows)) if groups else frame


def pipeline():
    """A pickle, which the peers load too."""
    path = WORK / "tables" / "corrupt-pipeline.joblib"
    if not path.exists():
        import joblib
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        frame = readings(5000)
        model = make_pipeline(StandardScaler(), LogisticRegression())
        joblib.dump(model.fit(frame.drop(columns="y_true"), frame.y_true), path)
    return path


def predicted(rows):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    truth, severity = rng.integers(1000, size=rows), rng.integers(6, size=rows)
    wrong = rng.random(rows) < 0.2 + 0.1 * severity
    return pd.DataFrame(
        {
            "kind": np.char.mod("kind-%d", rng.integers(15, size=rows)),
            "severity": severity,
            "y_true": truth,
            "y_pred": np.where(wrong, rng.integers(1000, size=rows), truth),
        }
    )


def table(name, rows, **shape):
    return [Dataset(f"corrupt-{name}.parquet", rows, partial(readings, **shape))]


def peer(name, target, *arguments):
    return [Peer(name, "corrupt_loop.py", target, [pipeline, *arguments])]


SAVED = {"model": pipeline, "trust_model": True}
ONE_DRAW = SAVED | {"repeats": 1}
FEW = ONE_DRAW | {"corrupt_features": "x0,x1"}
LARGE = table("plain", 500_000)
# Within 1.3 times their time is 0.77 times their speed.
ALONE = "predict calls alone", 0.77

CASES = [
    Case(
        "5k rows, 105 curves",
        "corrupt",
        table("plain", 5000),
        SAVED | {"repeats": 4},
        peer("plain loop", 2, "--repeats", 4),
        "small",
    ),
    Case(
        "50k rows, 105 curves", "corrupt", table("plain", 50_000), ONE_DRAW, peer("plain loop", 2)
    ),
    # These two differ in the number of curves alone, and so show what that does to memory.
    Case(
        "500k rows, 21 noise curves",
        "corrupt",
        LARGE,
        ONE_DRAW | {"corruption": "noise"},
        peer(*ALONE, "--predict-only", "--corruption", "noise"),
        "large",
    ),
    Case(
        "500k rows, 105 curves", "corrupt", LARGE, ONE_DRAW, peer(*ALONE, "--predict-only"), "large"
    ),
    Case("5k rows, HTML", "corrupt", table("plain", 5000), SAVED | {"output": "report.html"}),
    Case(
        "5k rows, gbm, augmented",
        "corrupt",
        table("plain", 5000),
        {"model": "gbm", "augment": "noise", "corruption": "noise"},
    ),
    Case(
        "5k rows, 1,000 features",
        "corrupt",
        table("wide", 5000, features=1000),
        {"corruption": "noise"},
    ),
    Case(
        "50k rows, 1,000 groups",
        "corrupt",
        table("g1k", 50_000, groups=1000),
        ONE_DRAW | {"by": "group"},
    ),
    Case(
        "500k rows, 100,000 groups",
        "corrupt",
        table("g100k", 500_000, groups=100_000),
        FEW | {"by": "group", "corruption": "noise"},
        size="large",
    ),
    Case(
        "500k rows, 100,000 clusters",
        "corrupt",
        table("g100k", 500_000, groups=100_000),
        FEW | {"cluster": "group"},
        size="large",
    ),
    Case(
        "4M predictions, 1,000 classes",
        "corrupt",
        [Dataset("corrupt-predicted.parquet", 4_000_000, predicted)],
        {"corruption_column": "kind", "strength_column": "severity", "task": "multiclass"},
    ),
]
