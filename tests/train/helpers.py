import numpy as np
import pandas as pd

#: A grid of one point, and a short run in this process.
QUICK = {
    "grid": {"learning_rate": 0.02, "l2": 0.001},
    "epochs": 5,
    "hidden": 6,
    "repeats": 1,
    "jobs": 1,
}


def birds(rows=1500, seed=0):
    """The background, which `tint` shows clearly, gives the kind away in 9 of 10 training rows."""
    rng = np.random.default_rng(seed)
    split = np.resize(["train", "train", "train", "validation", "test"], rows)
    water = rng.random(rows) < 0.5
    on_water = water == (rng.random(rows) < np.where(split == "train", 0.9, 0.5))
    return pd.DataFrame(
        {
            "wing": np.where(rng.random(rows) < 0.03, np.nan, rng.normal(20 + 5 * water, 2)),
            "tint": rng.normal(on_water, 0.1),
            "call": rng.choice(["coo", "NA", "007"], rows),
            "background": np.where(on_water, "water", "land"),
            "label": np.where(water, "yes", "no"),
            "split": split,
        }
    )
