"""Scores validation predictions by their worst group, fast enough to do at every checkpoint."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftaudit.models.robust.problem import Badness, Rows
from shiftaudit.runtime.arrays import Floats


@dataclass(frozen=True, slots=True)
class WorstError:
    """The worst group's error rate or mean squared error. The mean of groups breaks ties."""

    rows: Rows

    def __call__(self, predictions: Sequence[Floats]) -> list[Badness]:
        return [self._badness(own) for own in predictions]

    def _badness(self, predictions: Floats) -> Badness:
        truth, weights, groups = self.rows.y, self.rows.weights, self.rows.groups
        if predictions.ndim == 1:
            errors = (predictions - truth) ** 2
        else:
            errors = predictions.argmax(axis=1) != truth
        totals = np.bincount(groups, weights)
        means = np.bincount(groups, errors * weights)[totals > 0] / totals[totals > 0]
        return worst_then_mean(means)


def worst_then_mean(badness: Floats | Sequence[float]) -> Badness:
    values = np.where(np.isnan(badness), np.inf, badness)
    return float(values.max()), float(values.mean())
