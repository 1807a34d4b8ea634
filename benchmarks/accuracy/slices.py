"""How often `slices` finds a planted slice, and how often it reports one where there is none.

python -m benchmarks.accuracy.slices [SEEDS]
"""

import sys

import numpy as np

import shiftaudit


def features(rng, rows):
    """Twelve columns: six numbers, one with gaps, and six categories."""
    table = {f"x{index}": rng.random(rows) for index in range(3)}
    table |= {"age": rng.integers(18, 90, rows), "load": rng.lognormal(size=rows)}
    table["level"] = np.where(rng.random(rows) < 0.2, np.nan, rng.normal(size=rows))
    for index, levels in enumerate((2, 3, 4, 5, 8, 20)):
        table[f"c{index}"] = np.array(list("abcdefghijklmnopqrst"))[rng.integers(levels, size=rows)]
    return table


#: Each holds 5% of the rows, but the last, which holds 2%.
PLANTED = {
    "two categories": lambda t: (t["c2"] == "b") & (t["c3"] == "d"),
    "category and threshold": lambda t: (t["c3"] == "a") & (t["x0"] > 0.75),
    "two thresholds": lambda t: (t["x1"] <= 0.2137) & (t["x2"] > 0.766),
    "range and missing": lambda t: (t["age"] >= 40) & (t["age"] < 58) & np.isnan(t["level"]),
    "three conditions": lambda t: (t["c1"] == "c") & (t["c2"] == "a") & (t["x0"] < 0.24),
}


def with_classes(rng, table, accuracy):
    truth = rng.integers(2, size=len(table["x0"]))
    right = rng.random(len(truth)) < accuracy
    return table | {"y_true": truth, "y_pred": np.where(right, truth, 1 - truth)}


def planted(seed, name, rows=20_000):
    """Accuracy 0.66 inside the slice, and 0.91 outside."""
    rng = np.random.default_rng(seed)
    table = features(rng, rows)
    inside = PLANTED[name](table)
    return with_classes(rng, table, np.where(inside, 0.66, 0.91)), inside


def outcome(seed, name, rows=20_000):
    """Whether the first slice has the planted columns and 80% of the union; and if it is alone."""
    from shiftaudit.options.reading import ReadOptions
    from shiftaudit.tables.source import open_source

    table, inside = planted(seed, name, rows)
    found = shiftaudit.slices(table, metric="accuracy", seed=seed, jobs=1).to_dict()["result"]
    if not found["slices"]:
        return False, False
    first, used = found["slices"][0], _Watched(table)
    PLANTED[name](used)
    source = open_source(ReadOptions(table | {"planted": inside * 1}, where=first["rule"]))
    shared = source.read(["planted"]).numbers("planted").sum()
    overlap = shared / (first["rows"] + inside.sum() - shared)
    return set(first["columns"]) == used.seen and overlap >= 0.8, len(found["slices"]) == 1


class _Watched:
    """Notes which columns a rule reads."""

    def __init__(self, table):
        self.table, self.seen = table, set()

    def __getitem__(self, name):
        self.seen.add(name)
        return self.table[name]


def _accuracy(rng, table):
    return with_classes(rng, table, 0.91), {"metric": "accuracy"}


def _heavy_tails(rng, table):
    truth = rng.normal(size=len(table["x0"]))
    errors = rng.standard_t(3, len(truth))
    return table | {"y_true": truth, "y_pred": truth + errors}, {"metric": "rmse"}


def _auc(rng, table):
    truth = rng.integers(2, size=len(table["x0"]))
    scores = 2 * truth + rng.normal(size=len(truth))
    return table | {"y_true": truth, "y_score": scores}, {"metric": "auc"}


def _clusters(rng, table):
    """Patients of 40 rows share their features and their difficulty; rows have weights."""
    rows = len(table["x0"])
    patient = np.arange(rows) // 40
    table = {name: values[patient] for name, values in table.items()}
    table = with_classes(rng, table, rng.beta(4.5, 0.5, rows)[patient])
    options = {"metric": "accuracy", "cluster": "patient", "weight": "w"}
    return table | {"patient": patient, "w": rng.random(rows)}, options


NOTHING = {
    "accuracy": _accuracy,
    "rmse, heavy tails": _heavy_tails,
    "auc": _auc,
    "accuracy, clusters and weights": _clusters,
}


def false_alarm(seed, name, rows=20_000):
    rng = np.random.default_rng(seed)
    table, options = NOTHING[name](rng, features(rng, rows))
    return bool(
        shiftaudit.slices(table, seed=seed, jobs=1, **options).to_dict()["result"]["slices"]
    )


#: These get all the seeds, and the other cases a quarter of them.
CHIEF = ("two categories", "category and threshold", "accuracy")


def main(most):
    def seeds(name):
        return range(most if name in CHIEF else most // 4)

    print("| Planted | Seeds | Found first | No other slice reported |\n|---|--:|--:|--:|")
    for name in PLANTED:
        first, alone = np.mean([outcome(seed, name) for seed in seeds(name)], axis=0)
        print(f"| {name} | {len(seeds(name))} | {first:.0%} | {alone:.0%} |", flush=True)
    print("\n| Nothing planted | Seeds | Any slice reported |\n|---|--:|--:|")
    for name in NOTHING:
        rate = np.mean([false_alarm(seed, name) for seed in seeds(name)])
        print(f"| {name} | {len(seeds(name))} | {rate:.0%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
