"""Whether the paired intervals and tests of `compare` keep their word, for every kind of metric.

    python -m benchmarks.accuracy.compare [TRIALS]

Each trial is one group of a single table, so a whole column of the result takes one run.
"""

import sys

import numpy as np

import shiftaudit

OF_CLASSES = ["accuracy", "precision", "recall", "f1", "mcc", "balanced_accuracy", "auc"]
OF_CLASSES += ["average_precision", "log_loss", "brier", "ece"]
OF_NUMBERS = ["rmse", "mae", "r2", "pearson", "bias"]
#: Rows in a trial, rows in a cluster, and whether rows are weighted.
DESIGNS = {
    "40 rows": (40, 1, False),
    "400 rows": (400, 1, False),
    "400, weighted": (400, 1, True),
    "40 clusters of 10, weighted": (400, 10, True),
}


def simulate(rng, trials, design, harm):
    """Two models that share most of their error. The second has `harm` times the own error."""
    size, together, weighted = design
    rows = trials * size
    cluster = np.arange(rows) // together

    def noise():
        return (rng.normal(size=rows) + rng.normal(size=rows)[cluster]) / np.sqrt(2)

    label, amount, shared = rng.random(rows) < 0.35, 2 * noise(), noise()
    table = {"trial": np.arange(rows) // size, "cluster": cluster}
    table |= {"label": label * 1, "amount": amount}
    table["weight"] = rng.exponential(size=rows) if weighted else np.ones(rows)
    for name, own in (("a", 0.5), ("b", 0.5 * harm)):
        error = shared + own * noise()
        table[f"p_{name}"] = 1 / (1 + np.exp(-1.6 * (2 * label - 1 + error)))
        table[f"amount_{name}"] = amount + error + own
    return table


def differences(table, design, metrics, by="trial"):
    """For each metric, its differences in every trial."""
    options = {"weight": "weight"} if design[2] else {}
    options |= {"cluster": "cluster"} if design[1] > 1 else {}
    if metrics[0] in OF_CLASSES:
        options |= {"label": "label", "score": ["p_a", "p_b"]}
    else:
        options |= {"label": "amount", "pred": ["amount_a", "amount_b"]}
    result = shiftaudit.compare(table, by=by, metric=metrics, jobs=1, **options).record.result
    [changes] = [model.changes for model in result.models if model.changes]
    found = {name: [group.differences[name] for group in changes.groups] for name in metrics}
    return {name: [each for each in own if each.value is not None] for name, own in found.items()}


def rates(design, metrics, trials, population=1_000_000):
    """Each metric's coverage when the models differ, and false alarms when they do not."""
    rng, everyone = np.random.default_rng(0), (population, 1, False)
    truth = differences(simulate(rng, 1, everyone, 2), everyone, metrics)
    apart, alike = (differences(simulate(rng, trials, design, h), design, metrics) for h in (2, 1))

    def holds(found, value):
        low = -np.inf if found.low is None else found.low
        return low <= value <= (np.inf if found.high is None else found.high)

    return {
        name: (
            np.mean([holds(found, truth[name][0].value) for found in apart[name]]),
            np.mean([found.p_value <= 0.05 for found in alike[name]]),
        )
        for name in metrics
    }


def main(trials):
    print("Coverage of the 95% interval / false alarms at p <= 0.05\n")
    print(f"| Metric | {' | '.join(DESIGNS)} |\n|---|{'--:|' * len(DESIGNS)}")
    for metrics in (OF_CLASSES, OF_NUMBERS):
        columns = [rates(design, metrics, trials) for design in DESIGNS.values()]
        for name in metrics:
            cells = ("{:.1%} / {:.1%}".format(*column[name]) for column in columns)
            print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
