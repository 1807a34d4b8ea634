import numpy as np
import pandas as pd

import shiftaudit


def cells(rows=240, seed=0, offset=0.0):
    """`y` follows `x` and bends with the temperature. Device C reads `x` too high by `offset`."""
    rng = np.random.default_rng(seed)
    temperature = np.resize([0, 10, 25, 45], rows)
    device = np.resize(["A", "B", "C"], rows)
    x = rng.normal(size=rows)
    y = 2 * x + (temperature / 20) ** 2 + rng.normal(size=rows)
    return pd.DataFrame(
        {
            "device": device,
            "temperature": temperature,
            "x": x + offset * (device == "C"),
            "y_true": y,
        }
    )


def audit(frame, target="temperature", **options):
    """The first target's result, as it is in the JSON report."""
    return shiftaudit.logo(frame, target=target, **options).to_dict()["result"]["targets"][0]


def folds(result):
    """The folds by their values, in the target's own order."""
    ordered = sorted(result["groups"], key=lambda fold: fold["index"])
    return {"/".join(map(str, fold["key"].values())): fold for fold in ordered}


def values(result, metric, part=None):
    return [
        (fold[part] if part else fold)["metrics"][metric]["value"]
        for fold in folds(result).values()
    ]


def tags(result):
    return {name: fold["tag"] for name, fold in folds(result).items()}
