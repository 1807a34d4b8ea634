"""How often `shift`, `estimate` and `ood` are right, on simulated data with a known truth.

Run as `python -m benchmarks.accuracy.shift [shift] [estimate] [ood] [--scale 0.1]`.
"""

import argparse
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import shiftaudit


def unshifted(rng, numbers=2, categories=0, rows=400):
    def side():
        table = {f"x{index}": rng.normal(size=rows) for index in range(numbers)}
        for index in range(categories):
            table[f"c{index}"] = rng.choice(list("abcde"), rows, p=[0.5, 0.25, 0.15, 0.09, 0.01])
        return table

    return side(), side()


def correlation_only(rng, numbers=2):
    reference, current = unshifted(rng, numbers)
    return reference, current | {"x1": 0.8 * current["x0"] + 0.6 * current["x1"]}


def bent_line(rng, rows=500):
    inputs = rng.normal(size=rows), rng.normal(1.5, 0.6, rows)
    return [{"x": x, "y": x + 0.3 * x**2 + rng.normal(0, 0.3, rows)} for x in inputs]


def classes(rng, kind, rows=2_000):
    """Two normal classes, 30% positive in the reference, scored by the model that is best there."""

    def chance(x):
        return 1 / (1 + np.exp(-(1.5 * x - 1.125 + np.log(0.3 / 0.7))))

    def side(shift):
        truth = rng.random(rows) < (0.8 if shift == "label" else 0.3)
        x, other = rng.normal(1.5 * truth), rng.normal(size=rows)
        if shift == "covariate":
            x, other = rng.normal(1.0, 0.7, rows), other + 0.5
            truth = rng.random(rows) < chance(x)
        if shift == "conditional":
            truth = rng.random(rows) < chance(0.5 * x + other)
        return {"x0": x, "x1": other, "y_true": truth.astype(int), "y_score": chance(x)}

    return side("none"), side(kind)


def true_accuracy(table):
    return np.mean((table["y_score"] >= 0.5) == table["y_true"])


def unlabelled(table):
    return {name: values for name, values in table.items() if name not in ("y", "y_true")}


def shifts(make, seeds):
    for seed in range(seeds):
        yield shiftaudit.shift(*make(np.random.default_rng(seed)), seed=seed, jobs=1).result


def refitted_errors(seed):
    """A straight line's MSE on the current rows: fitted plainly, and with the written weights."""
    reference, current = bent_line(np.random.default_rng(seed))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "weighted.parquet")
        shiftaudit.estimate(reference, unlabelled(current), write_rows=path, seed=seed, jobs=1)
        rows = pd.read_parquet(path)
    lines = (np.polyfit(rows.x, rows.y, 1, w=w) for w in (None, np.sqrt(rows.weight)))
    return [np.mean((np.polyval(line, current["x"]) - current["y"]) ** 2) for line in lines]


def estimation(kind, rows, seed):
    reference, current = classes(np.random.default_rng(seed), kind, rows)
    found = shiftaudit.estimate(
        reference, unlabelled(current), metric="accuracy", seed=seed, jobs=1
    )
    return found.result.estimates, true_accuracy(current)


def flag_rates(method, seed, rows=1_000):
    """On rows like the reference, and on rows 5 sd out in a feature that the label ignores."""
    reference, current = classes(np.random.default_rng(seed), "none", rows)
    moved = np.arange(rows) < rows / 5
    current = unlabelled(current) | {"x1": current["x1"] + 5 * moved, "moved": moved}
    reference["moved"] = np.zeros(rows, bool)
    found = shiftaudit.ood(
        reference, current, method=method, by="moved", exclude="moved", seed=seed, jobs=1
    )
    rates = {g.key["moved"]: g.metrics["flag_rate"].value for g in found.result.flagged.groups}
    return rates["false"], rates["true"]


def shift_rows(count):
    for name, make, seeds in (
        ("No shift, 2 features", unshifted, 400),
        ("No shift, 15 numeric + 5 categorical", partial(unshifted, numbers=15, categories=5), 400),
        ("Correlation only", correlation_only, 200),
        ("Correlation only, among 20 features", partial(correlation_only, numbers=20), 100),
    ):
        found = list(shifts(make, count(seeds)))
        rate, auc = np.mean([(each.shifted, each.classifier.auc) for each in found], axis=0)
        yield name, len(found), f"shifted in {rate:.1%}; mean AUC {auc:.3f}"
    experiments = {
        f"Labelled, true kind {kind}": partial(classes, kind=kind, rows=800)
        for kind in ("none", "covariate", "label", "conditional")
    }
    for name, make in (experiments | {"Bent line (covariate)": bent_line}).items():
        found = list(shifts(make, count(100)))
        kinds = Counter(each.diagnosis.kind for each in found).most_common()
        named = ", ".join(f"{kind} {times / len(found):.0%}" for kind, times in kinds)
        yield name, len(found), f"shifted in {np.mean([e.shifted for e in found]):.0%}; {named}"


def estimate_rows(count):
    plain, weighted = np.median([refitted_errors(seed) for seed in range(count(100))], axis=0)
    yield "Bent line, refitted", count(100), f"median MSE {plain:.3f} → {weighted:.3f}"
    for kind, rows, seeds in (
        ("label", 20_000, 20),
        ("label", 1_000, 100),
        ("covariate", 1_000, 100),
    ):
        runs = [estimation(kind, rows, seed) for seed in range(count(seeds))]
        truth = true_accuracy(classes(np.random.default_rng(0), kind, 2_000_000)[1])
        for name in ("label", "covariate"):
            own = [(estimates.by_name[name], actual) for estimates, actual in runs]
            text = f"contradicted in {np.mean([each.contradicted for each, _ in own]):.0%}"
            if scores := [(e.metrics["accuracy"], actual) for e, actual in own if e.stands]:
                error = np.mean([abs(score.value - actual) for score, actual in scores])
                covered = np.mean([score.low <= truth <= score.high for score, _ in scores])
                text += f"; mean error {error:.3f}; interval covers in {covered:.0%}"
            yield f"True {kind} shift, {rows:,} rows: {name} estimate", len(runs), text


def ood_rows(count):
    for method in ("knn", "mahalanobis", "density", "ensemble", "max-probability"):
        usual, moved = np.mean([flag_rates(method, seed) for seed in range(count(100))], axis=0)
        yield method, count(100), f"flags {usual:.1%} of usual rows, {moved:.0%} of moved ones"


def main():
    tables = {"shift": shift_rows, "estimate": estimate_rows, "ood": ood_rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", help="all three by default")
    parser.add_argument("--scale", type=float, default=1, help="use this share of the seeds")
    settings = parser.parse_args()
    print("| Experiment | Seeds | Result |\n|---|--:|---|")
    for command in settings.commands or tables:
        for row in tables[command](lambda seeds: max(1, round(seeds * settings.scale))):
            print("| {} | {} | {} |".format(*row), flush=True)


if __name__ == "__main__":
    main()
