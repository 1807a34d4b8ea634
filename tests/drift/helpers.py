"""Streams whose truth is known."""

import numpy as np
import pandas as pd

import shiftaudit


def stream(batches=30, rows=100, seed=0):
    """Nothing changes in it. The prediction is right nine times in ten."""
    random = np.random.default_rng(seed)
    size = batches * rows
    truth = random.integers(2, size=size)
    return pd.DataFrame(
        {
            "lot": np.arange(size) // rows,
            "x": random.normal(25, 2, size),
            "site": random.choice(["a", "b", "c"], size),
            "y_true": truth,
            "y_pred": np.where(random.random(size) < 0.9, truth, 1 - truth),
        }
    )


def inputs(**shape):
    return stream(**shape)[["lot", "x", "site"]]


def drift(data, **options):
    if not {"time", "batch_size"} & options.keys():
        options.setdefault("batch", "lot")
    return shiftaudit.drift(data, **options).to_dict()


def labels(report):
    return [batch["batch"] for batch in report["result"]["batches"]]


def with_faults(frame):
    """From lot 20 on, x reads high and site b's predictions are often wrong."""
    late = frame.lot >= 20
    wrong = late & (frame.site == "b") & (np.arange(len(frame)) % 2 == 0)
    return frame.assign(x=frame.x + 1.5 * late, y_pred=frame.y_pred.mask(wrong, 1 - frame.y_true))
