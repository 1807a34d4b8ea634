"""A small table with awkward category names, and predictions of a chosen accuracy."""

import numpy as np
import pandas as pd


def table(rows=6000, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"site": rng.choice(["NA", "R and D", "a=b", "007"], rows), "x": rng.random(rows)}
    return pd.DataFrame(columns | {"z": rng.random(rows), "count": rng.integers(100, size=rows)})


def scored(frame, accuracy, seed=1):
    rng = np.random.default_rng(seed)
    truth = rng.integers(2, size=len(frame))
    right = rng.random(len(frame)) < accuracy
    return frame.assign(y_true=truth, y_pred=np.where(right, truth, 1 - truth))
