"""Corruption curves against known truth: python -m benchmarks.accuracy.corrupt [WINE.csv]

WINE.csv is winequality-white.csv of the Wine Quality data (Cortez et al. 2009).
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import ndtr

import shiftaudit

STRENGTHS = (0.25, 0.5, 1, 2)


def wine_errors(path, seeds):
    """For each strength of noise on all features: the RMSE that theory gives, and ours by seed."""
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    wine = pd.read_csv(path, sep=";")
    training, test, features = wine[::2], wine[1::2], list(wine.columns[:-1])
    model = make_pipeline(StandardScaler(), Ridge()).fit(training[features], training.quality)
    clean = np.mean((model.predict(test[features]) - test.quality) ** 2)
    found = {s: (np.sqrt(clean + s**2 * np.sum(model[-1].coef_ ** 2)), []) for s in (0, *STRENGTHS)}
    for seed in seeds:
        report = shiftaudit.corrupt(
            test,
            fit_on=training,
            label="quality",
            task="regression",
            corruption="noise",
            strengths=STRENGTHS,
            seed=seed,
        )
        for point in report.to_dict()["result"]["curves"][-1]["points"]:
            found[point["strength"]][1].append(point["metrics"]["rmse"]["value"])
    return found


def coverage(rows, trials, repeats=None):
    """How often the 95% interval holds the true score under noise of 0.25 and of 2."""
    hits = {}
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        label, site = rng.integers(2, size=rows), rng.integers(2, size=rows)
        x = (2 * label - 1) * np.where(site, 1, 2) + rng.normal(size=rows)
        options = {"corruption": "noise", "spec": "x=1", "strengths": [0.25, 2], "features": "x"}
        options |= {"repeats": repeats, "seed": seed}
        classes = pd.DataFrame({"x": x, "site": site, "y_true": label})
        numbers = pd.DataFrame({"x": x, "y_true": x + rng.normal(size=rows)})
        reports = (
            shiftaudit.corrupt(classes, model=lambda frame: frame.x > 0, by="site", **options),
            shiftaudit.corrupt(numbers, model=lambda frame: frame.x, **options),
        )
        curves = (report.to_dict()["result"]["curves"][0]["points"][1:] for report in reports)
        for classified, regressed in zip(*curves, strict=True):
            spread = np.hypot(1, classified["strength"])
            near, far = ndtr(1 / spread), ndtr(2 / spread)
            for name, score, truth in (
                ("accuracy", classified["metrics"]["accuracy"], (near + far) / 2),
                ("worst group's accuracy", classified["worst"], near),
                ("rmse", regressed["metrics"]["rmse"], spread),
            ):
                key = name, classified["strength"]
                hits[key] = hits.get(key, 0) + (score["low"] <= truth <= score["high"])
    return {key: count / trials for key, count in hits.items()}


def main():
    print("| Rows | Draws | Score | Noise | Coverage |\n|--:|--:|---|--:|--:|")
    for rows, repeats in ((200, 1), (200, 20)):
        for (name, strength), share in sorted(coverage(rows, 400, repeats).items()):
            print(f"| {rows} | {repeats} | {name} | {strength:g} | {share:.1%} |")
    for path in sys.argv[1:]:
        print("\n| Noise (sd) | Formula | Seed 0 | Largest error in 20 seeds |\n|--:|--:|--:|--:|")
        for strength, (formula, ours) in wine_errors(path, range(20)).items():
            error = np.abs(np.array(ours) / formula - 1).max()
            print(f"| {strength:g} | {formula:.4f} | {ours[0]:.4f} | {error:.2%} |")


if __name__ == "__main__":
    main()
