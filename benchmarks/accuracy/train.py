"""Every training method on tasks where the cause of failure is known.

python -m benchmarks.accuracy.train digits|core|rotated [SEEDS]
python -m benchmarks.accuracy.train adult FOLDER    (which holds adult.data and adult.test)
python -m benchmarks.accuracy.train speed
"""

import sys
import time
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import shiftaudit
from benchmarks.accuracy.train_tasks import (
    ADULT,
    ANGLES,
    coloured_digits,
    core_and_spurious,
    rotated_digits,
)
from shiftaudit import RobustClassifier


def show(columns, rows):
    for cells in (columns, ["---"] + ["--:"] * (len(columns) - 1), *rows):
        print(f"| {' | '.join(cells)} |", flush=True)


def points(values):
    """A mean in percent, with its standard error if there are several values."""
    values = 100 * np.array(values)
    error = f" ± {values.std(ddof=1) / np.sqrt(len(values)):.1f}" if len(values) > 1 else ""
    return f"{values.mean():.1f}{error}"


def spurious_task(make, model, seeds):
    """Each seed draws new data and searches every grid again."""
    worst, average = defaultdict(list), defaultdict(list)
    for seed in range(seeds):
        options = {"by": "attribute,label", "split": "split", "model": model, "seed": seed}
        report = shiftaudit.train(make(seed), method="all", repeats=1, **options)
        for found in report.result.methods:
            worst[found.method].append(found.test.worst["accuracy"].value)
            average[found.method].append(found.test.overall.metrics["accuracy"].value)
    start, end = np.mean(worst["erm"]), np.mean(worst["group-dro"])
    closed = {name: (np.mean(scores) - start) / (end - start) for name, scores in worst.items()}
    show(
        ["Method", "Worst group", "Gap closed", "Average"],
        [
            [name, points(worst[name]), f"{closed[name]:z.0%}", points(average[name])]
            for name in worst
        ],
    )


def adult(folder):
    files = {"data": Path(folder) / "adult.data", "test": Path(folder) / "adult.test"}
    result = shiftaudit.train(**files, **ADULT, method="all", repeats=5).result
    show(
        ["Method", "Worst group", "Gap closed", "Average", "Mean probability"],
        [
            [
                found.method + (" (chosen)" if found.method == result.chosen else ""),
                points([found.test.worst["accuracy"].value]),
                f"{found.gap_closed:z.0%}",
                points([found.test.overall.metrics["accuracy"].value]),
                f"{found.calibration.predicted:.2f}",
            ]
            for found in result.methods
        ],
    )
    print(f"True share of the positive class: {result.methods[0].calibration.observed:.2f}")


def unseen_angles(models, noise, seeds):
    """Accuracy on each left-out angle, with a share `noise` of the other labels drawn at random."""
    scores = defaultdict(list)
    for seed in range(seeds):
        table, rng = rotated_digits(seed), np.random.default_rng([seed, 1])
        pixels, labels, angles = table.filter(regex=r"x\d").to_numpy(), table.label, table.angle
        given = np.where(rng.random(len(table)) < noise, rng.integers(10, size=len(table)), labels)
        for angle in ANGLES:
            seen = (angles != angle).to_numpy()
            x = StandardScaler().fit(pixels[seen]).transform(pixels)
            for name, model in models.items():
                model.set_params(random_state=seed).fit(x[seen], given[seen], groups=angles[seen])
                scores[name].append(model.score(x[~seen], labels[~seen]))
    by_seed = {name: np.reshape(found, (seeds, -1)).mean(axis=1) for name, found in scores.items()}
    show(["Method", "Unseen angle"], [[name, points(found)] for name, found in by_seed.items()])


def rotated(seeds):
    names = ("erm", "swa", "swad", "sam", "coral", "coral+swad")
    unseen_angles({name: RobustClassifier(name) for name in names}, 0, seeds)
    print("\nWith 20% random labels, a learning rate of 0.01 and L2 of 0.0001:\n")
    fixed = {"learning_rate": 0.01, "l2": 1e-4}
    models = {name: RobustClassifier(name, **fixed) for name in names[:3]}
    models["last step"] = RobustClassifier(early_stopping=False, **fixed)
    unseen_angles(models, 0.2, seeds)


def speed():
    """CPU seconds of `fit` on one core, with 64 hidden units and the same batches and epochs."""
    warnings.simplefilter("ignore")
    rows = []
    shapes = [(1000, 128, 2, 64, 60), (1500, 144, 10, 64, 40), (30_000, 100, 2, 128, 6)]
    for count, width, classes, batch, epochs in [*shapes, (5000, 768, 2, 128, 6)]:
        x = np.random.default_rng(0).normal(size=(count, width))
        y = x[:, :classes].argmax(axis=1)
        ours = RobustClassifier(
            epochs=epochs, batch_size=batch, learning_rate=1e-3, l2=1e-4, early_stopping=False
        )
        theirs = MLPClassifier((64,), batch_size=batch, max_iter=epochs, n_iter_no_change=epochs)
        own, *peers = (
            min(cpu_seconds(model, x.astype(kind), y) for _ in range(3))
            for model, kind in ((ours, "f8"), (theirs, "f8"), (theirs, "f4"))
        )
        shape = f"{count:,} × {width}, {classes} classes"
        rows.append([shape, f"{own:.2f} s", *(f"{peer / own:.1f}x" for peer in peers)])
    show(["Rows × features", "Ours", "Against float64", "Against float32"], rows)


def cpu_seconds(model, x, y):
    start = time.process_time()
    model.fit(x, y)
    return time.process_time() - start


if __name__ == "__main__":
    tasks = {
        "digits": lambda seeds=5: spurious_task(coloured_digits, "mlp", int(seeds)),
        "core": lambda seeds=5: spurious_task(core_and_spurious, "linear", int(seeds)),
        "rotated": lambda seeds=5: rotated(int(seeds)),
        "adult": adult,
        "speed": speed,
    }
    if len(sys.argv) < 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    with threadpool_limits(1):
        tasks[sys.argv[1]](*sys.argv[2:])
