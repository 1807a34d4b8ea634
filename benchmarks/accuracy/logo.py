"""How often `logo` says that a fold is hurt by being unseen: python -m benchmarks.accuracy.logo"""

import numpy as np

import shiftaudit

SEEDS = 300


def share_with_a_hurt_fold(groups, rows, classes, bend, seeds):
    """The label follows 5 features and, by `bend`, the square of the temperature."""
    found = 0
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        temperature = np.repeat(np.linspace(-1, 1, groups), rows)
        features = rng.normal(size=(5, groups * rows))
        y = features.sum(axis=0) / 2 + bend * temperature**2 + rng.normal(size=groups * rows)
        table = {f"x{index}": values for index, values in enumerate(features)}
        table |= {"temperature": temperature, "y_true": y > 0 if classes else y}
        report = shiftaudit.logo(table, target="temperature", seed=seed, jobs=1)
        found += any(fold.is_hurt for fold in report.record.result.targets[0].groups)
    return found / seeds


if __name__ == "__main__":
    print("| Folds × rows | Metric | Groups alike | Bend of 1 sd |\n|---|---|---|---|")
    for groups, rows in ((3, 300), (5, 100), (20, 50)):
        for classes in (False, True):
            shares = (share_with_a_hurt_fold(groups, rows, classes, bend, SEEDS) for bend in (0, 1))
            cells = " | ".join(f"{share:.1%}" for share in shares)
            print(f"| {groups} × {rows} | {'accuracy' if classes else 'rmse'} | {cells} |")
