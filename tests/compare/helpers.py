"""Two models on one table, and the parts of a comparison that tests look at."""

import numpy as np
import pandas as pd

import shiftaudit


def two_models(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    truth, shared = rng.integers(2, size=rows), rng.normal(size=rows)
    frame = pd.DataFrame(
        {"id": np.arange(rows), "g": rng.choice(["a", "b", "NA"], rows), "y": truth}
    )
    frame["amount"] = 1e6 + 3 * rng.normal(size=rows)
    for name, own in (("old", 0.4), ("new", 0.8)):
        error = shared + own * rng.normal(size=rows)
        frame[f"p_{name}"] = (1 / (1 + np.exp(1 - 2 * truth - error))).round(2)
        frame[name] = (frame[f"p_{name}"] >= 0.5).astype(int)
        frame[f"amount_{name}"] = frame.amount + error + own
    return frame.assign(w=rng.exponential(size=rows), patient=rng.integers(rows // 6, size=rows))


def result_of(data, **options):
    return shiftaudit.compare(data, **options).to_dict()["result"]


def model(result, name):
    return next(each for each in result["models"] if each["name"] == name)


def changes(result, name="new"):
    """By group value; `None` is all the rows."""
    found = model(result, name)["changes"]
    return {None: found["overall"]} | {
        next(iter(g["key"].values()), ()): g for g in found["groups"]
    }


def flat(value, path=()):
    """Nested lists and dicts as one dict, for `pytest.approx`."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for name, item in items for k, v in flat(item, (*path, name)).items()}
