"""How often the intervals of `groups` hold the truth, and how often its drop gate fails."""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from shiftaudit.gates.drops import drop_gates
from shiftaudit.metrics.catalogue import choose_metrics
from shiftaudit.metrics.evaluator import evaluate, measure
from shiftaudit.options.gating import DropOptions
from shiftaudit.results.scores import Grouped
from shiftaudit.tables.groupings import Grouping
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.task import Task

BINARY = Task(kind="binary", classes=("0", "1"), positive=("1",))
REGRESSION = Task(kind="regression")
TIED, MIXED = [200] * 20, np.geomspace(30, 5000, 20).astype(int)
Draw = Callable[[np.random.Generator], Grouped]


def codes_for(sizes):
    return np.repeat(np.arange(len(sizes)), sizes)


def scored(rows, codes, metric):
    grouping = Grouping(("g",), codes, [(str(code),) for code in range(codes.max() + 1)])
    return evaluate(rows, [grouping], choose_metrics([metric], rows.task))


def accuracy(rng, sizes, rates, cluster_size=None, weighted=False):
    """Clusters differ in their rates, with an intra-cluster correlation of a third."""
    codes = codes_for(sizes)
    chance, cluster = np.broadcast_to(rates, len(sizes))[codes], None
    if cluster_size:
        cluster = np.arange(len(codes)) // cluster_size
        own = chance[::cluster_size]
        chance = rng.beta(2 * own, 2 * (1 - own))[cluster]
    right = (rng.random(len(codes)) < chance).astype(int)
    weight = rng.lognormal(size=len(codes)) if weighted else None
    truth = np.ones_like(right)
    rows = Predictions(task=BINARY, truth=truth, pred=right, cluster=cluster, weight=weight)
    return scored(rows, codes, "accuracy")


def noise(rng, rows, cluster_size):
    """Standard normal noise, half of whose variance is shared within a cluster."""
    if not cluster_size:
        return rng.normal(size=rows), None
    cluster = np.arange(rows) // cluster_size
    return (rng.normal(size=rows) + rng.normal(size=rows)[cluster]) / np.sqrt(2), cluster


def auc(rng, sizes, rates, cluster_size=None):
    codes = codes_for(sizes)
    errors, cluster = noise(rng, len(codes), cluster_size)
    truth = rng.integers(2, size=len(codes))[slice(None) if cluster is None else cluster]
    distance = np.sqrt(2) * special.ndtri(np.broadcast_to(rates, len(sizes)))[codes]
    rows = Predictions(task=BINARY, truth=truth, score=errors + distance * truth, cluster=cluster)
    return scored(rows, codes, "auc")


def mae(rng, sizes, rates, cluster_size=None, tails=None):
    codes = codes_for(sizes)
    errors, cluster = noise(rng, len(codes), cluster_size)
    if tails == "t3":
        errors = rng.standard_t(3, len(codes)) / (2 * np.sqrt(3) / np.pi)
    else:
        errors = np.exp(errors - 0.5) if tails == "lognormal" else errors * np.sqrt(np.pi / 2)
    pred = errors * np.broadcast_to(rates, len(sizes))[codes]
    rows = Predictions(task=REGRESSION, truth=np.zeros(len(codes)), pred=pred, cluster=cluster)
    return scored(rows, codes, "mae")


def one_bad(bad, rest):
    return [bad] + [rest] * 19


#: Each scenario's draw, and the true score of its worst group.
WORST_GROUP: dict[str, tuple[Draw, float]] = {}
for name, draw, usual, bad, rare in [
    ("accuracy", accuracy, 0.8, 0.6, 0.99),
    ("auc", auc, 0.8, 0.6, 0.99),
    ("mae", mae, 1.0, 2.0, 1.0),
]:
    WORST_GROUP |= {
        f"{name}, 20 tied groups of 200": (partial(draw, sizes=TIED, rates=usual), usual),
        f"{name}, sizes 30 to 5,000": (partial(draw, sizes=MIXED, rates=usual), usual),
        f"{name}, 200 groups of 30 at {rare}": (partial(draw, sizes=[30] * 200, rates=rare), rare),
        f"{name}, one bad group": (partial(draw, sizes=TIED, rates=one_bad(bad, usual)), bad),
        f"{name}, one bad group of 30": (
            partial(draw, sizes=MIXED, rates=one_bad(bad, usual)),
            bad,
        ),
        f"{name}, tied, clusters of 10": (
            partial(draw, sizes=TIED, rates=usual, cluster_size=10),
            usual,
        ),
        f"{name}, one bad, clusters of 10": (
            partial(draw, sizes=TIED, rates=one_bad(bad, usual), cluster_size=10),
            bad,
        ),
    }
WORST_GROUP["accuracy, tied, lognormal weights"] = (
    partial(accuracy, sizes=TIED, rates=0.8, weighted=True),
    0.8,
)
HEAVY_TAILS = {
    f"mae, {tails} errors, {shape}": (partial(mae, sizes=sizes, rates=rates, tails=tails), 2.0)
    for tails in ("t3", "lognormal")
    for shape, sizes, rates in [
        ("20 tied groups of 200", TIED, 2.0),
        ("one bad group of 200", TIED, one_bad(2.0, 0.5)),
        ("one bad group of 30", MIXED, one_bad(2.0, 0.5)),
    ]
}


def worst_group_coverage(draw, truth, trials):
    rng, held = np.random.default_rng(0), 0
    for _ in range(trials):
        (worst,) = draw(rng).worst.values()
        held += worst.low <= truth and (worst.high is None or truth <= worst.high)
    return held / trials


def gate_failures(trials, sizes, before, after, beyond_noise=True):
    rng, failed = np.random.default_rng(0), 0
    options = DropOptions(max_drop=0.02, max_group_drop=0.02, beyond_noise=beyond_noise)
    for _ in range(trials):
        gates = drop_gates(accuracy(rng, sizes, after), accuracy(rng, sizes, before), options)
        failed += np.array([not gate.passed for gate in gates])
    return failed / trials


def population(rng, kind, rows):
    if kind == "regression":
        truth = rng.normal(size=rows)
        pred = 0.8 * truth + 0.1 + 0.5 * rng.normal(size=rows)
        spread = rng.uniform(0.5, 1.2, rows)
        return Predictions(
            task=REGRESSION, truth=truth, pred=pred, lower=pred - spread, upper=pred + spread
        )
    classes = 2 if kind == "binary" else 4
    logits = 2 * rng.normal(size=(rows, classes)) + np.linspace(1, 0, classes)
    truth = (0.8 * logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    score = special.softmax(logits, axis=1)
    task = BINARY if classes == 2 else Task(kind="multiclass", classes=tuple("abcd"))
    own = score[:, 1] if classes == 2 else score
    return Predictions(task=task, truth=truth, pred=score.argmax(axis=1), score=own)


SHARED = "balanced_accuracy precision recall f1 mcc auc average_precision log_loss brier ece"
METRICS = {
    "binary": f"accuracy fpr fnr selection_rate {SHARED}".split(),
    "multiclass": SHARED.split(),
    "regression": ["mae", "mse", "rmse", "r2", "bias", "pearson", "coverage", "width"],
}


def own_coverage(kind, size, trials):
    """Each trial is one group; the truth is the score of all the trials' rows together."""
    rows = population(np.random.default_rng(0), kind, size * trials)
    metrics = choose_metrics(METRICS[kind], rows.task)
    whole = measure(rows, np.zeros(len(rows), int), 1, metrics)
    groups = measure(rows, codes_for([size] * trials), trials, metrics)
    found = {}
    for metric in metrics:
        truth, (low, high) = whole.estimates[metric.name].value[0], groups.bounds(metric)
        found[metric.name] = np.mean(((low <= truth) & (truth <= high))[~np.isnan(low)])
    return found


def main(trials):
    print(f"Worst-group interval: coverage in {trials:,} trials")
    for name, (draw, truth) in (WORST_GROUP | HEAVY_TAILS).items():
        print(f"  {name:50} {worst_group_coverage(draw, truth, trials):.1%}", flush=True)
    print("Runs that fail --max-drop 0.02, and --max-group-drop 0.02")
    for name, setting in {
        "unchanged, 20 tied groups of 1,000, literal": ([1000] * 20, 0.8, 0.8, False),
        "unchanged, 20 tied groups of 1,000": ([1000] * 20, 0.8, 0.8),
        "unchanged, one worst group": ([1000] * 20, one_bad(0.8, 0.9), one_bad(0.8, 0.9)),
        "unchanged, sizes 30 to 5,000": (MIXED, 0.8, 0.8),
        "unchanged, 200 groups of 30 at 0.99": ([30] * 200, 0.99, 0.99),
        "worst falls 0.80 to 0.70, others 0.90": (
            [1000] * 20,
            one_bad(0.8, 0.9),
            one_bad(0.7, 0.9),
        ),
        "worst falls 0.80 to 0.70, others 0.80": ([1000] * 20, 0.8, one_bad(0.7, 0.8)),
    }.items():
        worst, each = gate_failures(trials, *setting)
        print(f"  {name:50} {worst:.1%} {each:.1%}", flush=True)
    print("One group's own interval: coverage at 30 and at 300 rows")
    for kind in METRICS:
        small, large = (own_coverage(kind, size, 2 * trials) for size in (30, 300))
        for name in small:
            print(f"  {kind + ' ' + name:50} {small[name]:.1%} {large[name]:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
