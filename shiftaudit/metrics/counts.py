"""Metrics that are functions of counts: shares of rows, and the confusion matrix."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.sampling import Sample, effective_count, group_sums
from shiftaudit.runtime.arrays import Array, Floats, ratio
from shiftaudit.runtime.combinations import Combinations

#: In a multiclass tally, the code of a missing prediction that counts as wrong.
NO_CLASS = 0

ONE_CLASS = "only one class in the labels"
NO_POSITIVES = "no positive labels"


def share(sample: Sample, hit: Array, among: Array | float = 1.0) -> Estimate:
    """The weighted share of `among` cells that are also `hit`."""
    tally = sample.tally
    total = sample.total(tally.weight * among)
    value = ratio(sample.total(tally.weight * among * hit), total)
    influence = ratio(among * (hit - value[tally.group]), total[tally.group], 0)
    return sample.spread_of_cells(influence, among).as_share(value)


def share_of_hits(sample: Sample) -> Estimate:
    return share(sample, sample.tally.labels[0])


def precision(sample: Sample) -> Estimate:
    truth, pred = sample.tally.labels
    return replace(share(sample, truth, pred), reason="no positive predictions")


def recall(sample: Sample) -> Estimate:
    truth, pred = sample.tally.labels
    return replace(share(sample, pred, truth), reason=NO_POSITIVES)


def false_negative_rate(sample: Sample) -> Estimate:
    truth, pred = sample.tally.labels
    return replace(share(sample, 1 - pred, truth), reason=NO_POSITIVES)


def false_positive_rate(sample: Sample) -> Estimate:
    truth, pred = sample.tally.labels
    return replace(share(sample, pred, 1 - truth), reason="no negative labels")


def selection_rate(sample: Sample) -> Estimate:
    return share(sample, sample.tally.labels[1])


def f1(sample: Sample) -> Estimate:
    """F1 is an increasing function of TP / (TP + FP + FN), a share with exact bounds."""
    truth, pred = sample.tally.labels
    jaccard = share(sample, truth & pred, truth | pred)
    estimate = jaccard.mapped(lambda j: 2 * j / (1 + j), 2 / (1 + jaccard.value) ** 2)
    return replace(estimate, reason="no positive labels or predictions")


class _Classes:
    """Totals for each class that occurs in each group, as a label or as a prediction."""

    def __init__(self, sample: Sample) -> None:
        tally = sample.tally
        truth, pred = tally.labels
        cells = Combinations([np.tile(tally.group, 2), np.concatenate([truth, pred])])
        self.count, self.groups = cells.count, sample.count
        self.group, self.is_class = cells.keys[0], cells.keys[1] != NO_CLASS
        self.of_truth, self.of_pred = np.split(cells.codes, 2)
        self.correct = truth == pred

    def by_truth(self, values: Floats) -> Floats:
        return group_sums(self.of_truth, values, self.count)

    def by_pred(self, values: Floats) -> Floats:
        return group_sums(self.of_pred, values, self.count)

    def total(self, values: Array) -> Floats:
        return group_sums(self.group, values, self.groups)


def macro_average(on_truth: float, *, only_labelled: bool = False) -> Callable[[Sample], Estimate]:
    """The mean over classes of TP / (a·labelled + (1 − a)·predicted), with a = `on_truth`.

    That is recall at a = 1, precision at 0 and F1 at ½. As in scikit-learn, a class that is
    only labelled or only predicted counts as 0, unless `only_labelled`.
    """

    def estimate(sample: Sample) -> Estimate:
        tally, classes = sample.tally, _Classes(sample)

        def blend(values: Floats) -> Floats:
            return on_truth * classes.by_truth(values) + (1 - on_truth) * classes.by_pred(values)

        actual, size = classes.by_truth(tally.weight), blend(tally.weight)
        seen = actual if only_labelled else actual + classes.by_pred(tally.weight)
        averaged = (seen > 0) & classes.is_class
        number = classes.total(averaged)
        of_class = ratio(classes.by_truth(tally.weight * classes.correct), size, 0)
        value = ratio(classes.total(of_class * averaged), number)

        slope = ratio(averaged, size * number[classes.group], 0)
        pull = slope * of_class
        influence = (
            classes.correct * slope[classes.of_truth]
            - on_truth * pull[classes.of_truth]
            - (1 - on_truth) * pull[classes.of_pred]
        )
        spread = sample.spread_of_cells(influence)

        # A rare class that happens to be all right shows no variance, yet is the least known.
        trials = effective_count(size, blend(tally.square_weight))
        smoothed = (of_class * trials + 1) / (trials + 2)
        unseen = ratio(smoothed * (1 - smoothed) - of_class * (1 - of_class), trials, 0)
        variance = spread.variance + ratio(classes.total(unseen * averaged), number**2, 0)
        centre = ratio(classes.total(smoothed * averaged), number)
        implied = np.maximum(ratio(centre * (1 - centre), variance, 1), 1)
        capped = replace(spread, variance=variance, units=np.minimum(spread.units, implied))
        found = capped.as_share(value, centre * (1 - centre))
        return found.defined_where(number > 1, ONE_CLASS) if only_labelled else found

    return estimate


def matthews_correlation(sample: Sample) -> Estimate:
    tally, classes = sample.tally, _Classes(sample)
    group = tally.group
    total = sample.total(tally.weight)
    part = ratio(tally.weight, total[group], 0)
    actual, predicted = classes.by_truth(part), classes.by_pred(part)
    accuracy = sample.total(part * classes.correct)
    truth_variety, pred_variety = 1 - classes.total(actual**2), 1 - classes.total(predicted**2)
    defined = (classes.total(actual > 0) > 1) & (classes.total(predicted > 0) > 1)
    scale = np.sqrt(np.where(defined, truth_variety * pred_variety, 0))
    value = np.clip(ratio(accuracy - classes.total(actual * predicted), scale), -1, 1)

    of_truth, of_pred = classes.of_truth, classes.of_pred
    on_top = classes.correct + accuracy[group] - predicted[of_truth] - actual[of_pred]
    on_scale = ratio(1 - actual[of_truth], truth_variety[group]) + ratio(
        1 - predicted[of_pred], pred_variety[group]
    )
    influence = ratio(ratio(on_top, scale[group]) - value[group] * on_scale, total[group])
    spread = sample.spread_of_cells(influence / 2)
    # The rarer class limits what is known, even when the sample shows no error.
    informative = np.maximum(spread.rows * 2 * truth_variety * np.maximum(2 * truth_variety, 1), 1)
    spread = replace(spread, rows=informative, units=np.minimum(spread.units, informative))
    estimate = spread.as_share((1 + value) / 2).mapped(lambda half: 2 * half - 1, 2)
    return replace(estimate, value=value, reason="only one class in the labels or predictions")
