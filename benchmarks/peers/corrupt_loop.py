"""The same curves by a plain loop: copy, damage, predict, score. Or only its predict calls."""

import argparse

import joblib
import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score

MULTIPLES = [0.1, 0.25, 0.5, 1, 2, 5]
GAINS = [0.01, 0.05, 0.1, 0.25, 0.5]
GRIDS = {
    "missing": [0.01, 0.05, 0.1, 0.25, 0.5, 1],
    "noise": MULTIPLES,
    "spike": [0.01, 0.02, 0.05, 0.1, 0.25],
    "offset": [*MULTIPLES, *(-s for s in MULTIPLES)],
    "gain": [*GAINS, *(-s for s in GAINS)],
}

parser = argparse.ArgumentParser()
parser.add_argument("table")
parser.add_argument("model")
parser.add_argument("--repeats", type=int, default=1)
parser.add_argument("--corruption", action="append")
parser.add_argument("--predict-only", action="store_true")
settings = parser.parse_args()

model, features = joblib.load(settings.model), pd.read_parquet(settings.table)
labels = features.pop("y_true")
mean, sd = features.mean(), features.std(ddof=0)


def damaged(corruption, columns, strength, rng):
    frame, rows = features.copy(), len(features)
    for column in columns:
        x = frame[column].to_numpy()
        if corruption == "missing":
            x = np.where(rng.random(rows) < strength, mean[column], x)
        elif corruption == "noise":
            x = x + strength * sd[column] * rng.standard_normal(rows)
        elif corruption == "spike":
            x = x + (rng.random(rows) < strength) * rng.choice([-10, 10], rows) * sd[column]
        else:
            x = x + strength * (sd[column] if corruption == "offset" else x)
        frame[column] = x
    return frame


scores = {"clean": accuracy_score(labels, model.predict(features))}
for corruption in settings.corruption or GRIDS:
    draws = range(1 if corruption in ("offset", "gain") else settings.repeats)
    for columns in [*([column] for column in features), list(features)]:
        for strength in GRIDS[corruption]:
            found = []
            for draw in draws:
                if settings.predict_only:
                    model.predict(features)
                    continue
                frame = damaged(corruption, columns, strength, np.random.default_rng(draw))
                found.append(accuracy_score(labels, model.predict(frame)))
            scores[corruption, *columns, strength] = np.mean(found or np.nan)
print(len(scores), "points; clean accuracy", scores["clean"])
