"""Boosted trees as plain arrays, which can be saved as data and read by any later version."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from shiftaudit.models.robust.losses import Loss, Squared, cross_entropy
from shiftaudit.runtime.arrays import Floats, Ints

LEAF = -1


@dataclass(frozen=True, slots=True, eq=False)
class BoostedTrees:
    loss: Loss
    baseline: Floats
    #: The first node of each tree, as rounds × outputs.
    roots: Ints
    #: For each node: the column that it tests, or `LEAF`; its threshold, or a leaf's value;
    #: and where to go if the column is at most the threshold, and if it is over.
    columns: Ints
    values: Floats
    children: Ints

    @classmethod
    def of(cls, booster: Any, classes: int) -> Self:
        """From scikit-learn's histogram boosting, fitted without missing values on every class."""
        # Its trees have no public accessor. A test holds these predictions to the booster's own.
        trees = [tree.nodes for outputs in booster._predictors for tree in outputs]
        sizes = [len(tree) for tree in trees]
        roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
        baseline = booster._baseline_prediction.ravel()
        return cls(
            loss=cross_entropy(classes) if classes else Squared(0.0, 1.0),
            baseline=baseline,
            roots=roots.reshape(-1, len(baseline)),
            columns=np.where(nodes["is_leaf"], LEAF, nodes["feature_idx"]),
            values=np.where(nodes["is_leaf"], nodes["value"], nodes["num_threshold"]),
            children=np.c_[nodes["left"], nodes["right"]] + np.repeat(roots, sizes)[:, None],
        )

    def predict(self, x: Floats) -> Floats:
        outputs = np.tile(self.baseline, (len(x), 1))
        for (_, output), root in np.ndenumerate(self.roots):
            pending = [(root, np.arange(len(x)))]
            while pending:
                node, rows = pending.pop()
                if self.columns[node] == LEAF:
                    outputs[rows, output] += self.values[node]
                elif len(rows):
                    over = x[rows, self.columns[node]] > self.values[node]
                    pending += zip(self.children[node], (rows[~over], rows[over]), strict=True)
        return self.loss.predictions(outputs)
