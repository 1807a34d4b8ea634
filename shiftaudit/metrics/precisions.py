"""How far each row moves its group's average precision."""

import numpy as np

from shiftaudit.metrics.placements import Contest
from shiftaudit.metrics.sampling import group_sums
from shiftaudit.runtime.arrays import Floats, ratio
from shiftaudit.runtime.combinations import Cells


def precision_influence(contest: Contest, count: int, weight: Floats | None) -> Floats:
    """The derivative by each row's weight.

    A row changes the precision at every threshold at or under its score, and a positive row is
    also one of the thresholds that are averaged.
    """
    steps = Cells([contest.group, np.unique(contest.score, return_inverse=True)[1]])
    group, positive = steps.keys[0], contest.positive
    positives = steps.sum(positive * (1.0 if weight is None else weight))

    def up_to(values: Floats) -> Floats:
        totals = group_sums(group, values, count)
        return np.cumsum(values) - (np.cumsum(totals) - totals)[group]

    def at_or_above(values: Floats) -> Floats:
        return group_sums(group, values, count)[group] - up_to(values) + values

    selected = at_or_above(steps.sum(weight))
    precision = np.clip(ratio(at_or_above(positives), selected, 0), 0, 1)
    per_positive = ratio(np.ones(1), group_sums(group, positives, count), 0)[group]
    average = group_sums(group, positives * precision * per_positive, count)[group]
    pull = ratio(positives, selected, 0)
    of_negative = -up_to(pull * precision)
    of_positive = precision - average + up_to(pull * (1 - precision))
    by_side = np.stack([of_negative, of_positive]) * per_positive
    return by_side[positive.view(np.int8), steps.codes]
