"""A known line, and ways to watch what a model is given."""

import numpy as np
import pandas as pd

import shiftaudit

SLOPES = {"a": 3.0, "b": -1.0, "idle": 0.0}


def line(frame):
    return sum(slope * frame[name].to_numpy() for name, slope in SLOPES.items())


def on_a_line(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal([2, -1, 0], [1, 2, 3], (rows, 3)), columns=list(SLOPES))
    return frame.assign(y_true=line(frame) + rng.normal(0.2, 0.5, rows))


def two_classes(rows=600, seed=0):
    """Site `near` lies close to the boundary, so that damage hurts it first."""
    rng = np.random.default_rng(seed)
    site, label = rng.choice(["near", "far"], rows), rng.integers(2, size=rows)
    margin = np.where(site == "near", 0.6, 3) * (2 * label - 1)
    a, b = margin + rng.normal(0, 0.3, rows), rng.normal(size=rows)
    return pd.DataFrame({"a": a, "b": b, "site": site, "y_true": label})


def sign_of_a(frame):
    return (frame["a"] > 0).astype(int)


def run(*tables, **options):
    return shiftaudit.corrupt(*tables, **options).to_dict()


def curve_of(report, corruption, *features):
    curves = report["result"]["curves"] if "result" in report else report["curves"]
    (found,) = (c for c in curves if (c["corruption"], c["features"]) == (corruption, [*features]))
    return found


def values(curve, metric=None):
    return {
        point["strength"]: point["metrics"][metric or next(iter(point["metrics"]))]["value"]
        for point in curve["points"]
    }


def seen_by_model(table, **options):
    """The frames that a function is called with after the clean one, and the report."""
    frames = []

    def spy(frame):
        frames.append(frame.copy())
        return np.zeros(len(frame))

    repeats = None if options.get("corruption") == "offset" else 1
    report = run(table, model=spy, task="regression", **{"repeats": repeats} | options)
    return frames[1:], report
