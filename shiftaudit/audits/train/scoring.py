"""A model's predictions for a part of the data, scored by the shared evaluator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.audits.train.dataset import Part
from shiftaudit.metrics.catalogue import Metric, choose_metrics
from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.evaluator import measure
from shiftaudit.metrics.measured import Measured
from shiftaudit.metrics.summary import MeasuredGrouping, summarise
from shiftaudit.models.base import Output, likeliest
from shiftaudit.models.robust.judging import worst_then_mean
from shiftaudit.models.robust.problem import Badness
from shiftaudit.models.scoring import with_output
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Grouped
from shiftaudit.results.train import Calibration
from shiftaudit.runtime.arrays import Bools, Floats, ratio
from shiftaudit.runtime.errors import InputError
from shiftaudit.stats.intervals import Bounds, critical_value
from shiftaudit.tables.groupings import Grouping
from shiftaudit.tables.predictions import Predictions


def answered(labelled: Predictions, predictions: Floats) -> Predictions:
    if predictions.ndim == 1:
        return with_output(labelled, Output(predictions))
    return with_output(labelled, Output(likeliest(predictions), predictions))


@dataclass(frozen=True, slots=True)
class WorstGroup:
    """Judges validation predictions by the primary metric's worst group."""

    labelled: Predictions
    groupings: Sequence[Grouping]
    metric: Metric
    #: The groups that count: not excluded, and such that a perfect model would have a score.
    ranked: Bools

    @classmethod
    def on(cls, part: Part, metric: Metric, exclusions: Exclusions) -> Self:
        metric.scale.require_direction(metric.name, "Choosing a model")
        labelled, classes = replace(part.labelled, cluster=None), len(part.labelled.task.classes)
        perfect = answered(labelled, np.eye(classes)[labelled.truth] if classes else labelled.truth)
        ranked = [
            scored.metrics[metric.name].value is not None
            and not exclusions.reason(key, scored, metric.name)
            for g in part.groupings
            for key, scored in zip(
                g.keys, measure(perfect, g.codes, len(g), [metric]).scored(), strict=True
            )
        ]
        if not any(ranked):
            raise InputError(
                f"No validation group has a value of {metric.name} to choose by. A group of one "
                "class has no auc, for one, and --min-size and --ignore-group leave groups out."
            )
        return cls(labelled, part.groupings, metric, np.array(ranked))

    def __call__(self, predictions: Sequence[Floats]) -> list[Badness]:
        """Each model's copy of a group is measured as a group of its own."""
        models, metric = np.arange(len(predictions)), self.metric
        copies = self.labelled.take(np.tile(np.arange(len(self.labelled)), len(models)))
        rows, by_grouping = answered(copies, np.concatenate(predictions)), []
        for grouping in self.groupings:
            codes = np.add.outer(models * len(grouping), grouping.codes).ravel()
            found = measure(rows, codes, len(models) * len(grouping), [metric])
            by_grouping.append(found.estimates[metric.name].value.reshape(len(models), -1))
        return [
            worst_then_mean(metric.scale.badness(values))
            for values in np.hstack(by_grouping)[:, self.ranked]
        ]


def over_seeds(
    answers: Sequence[Predictions],
    groupings: Sequence[Grouping],
    metrics: Sequence[Metric],
    exclusions: Exclusions,
) -> Grouped:
    """The mean scores of several models on the same rows."""
    overall = _mean_measured(answers, Grouping.whole(len(answers[0])), metrics)
    measured = [
        MeasuredGrouping(each.columns, each.values, _mean_measured(answers, each, metrics))
        for each in groupings
    ]
    return summarise(overall, measured, exclusions)


def calibration(answers: Sequence[Predictions]) -> Calibration | None:
    first = answers[0]
    if not first.task.classes:
        return None
    ece = _mean_measured(answers, Grouping.whole(len(first)), choose_metrics(["ece"], first.task))
    predicted, observed = np.mean([_predicted_and_observed(rows) for rows in answers], 0).tolist()
    return Calibration(ece=ece.scored()[0].metrics["ece"], predicted=predicted, observed=observed)


def _predicted_and_observed(rows: Predictions) -> Floats:
    score = rows.need("score")
    pair = [score, rows.truth] if score.ndim == 1 else [score.max(axis=1), rows.pred == rows.truth]
    means: Floats = np.average(np.array(pair), axis=1, weights=rows.weight)
    return means


def _mean_measured(
    answers: Sequence[Predictions], grouping: Grouping, metrics: Sequence[Metric]
) -> Measured:
    each = [measure(rows, grouping.codes, len(grouping), metrics) for rows in answers]
    names = each[0].estimates
    return replace(
        each[0],
        estimates={name: mean_estimate([m.estimates[name] for m in each]) for name in names},
    )


def mean_estimate(seeds: Sequence[Estimate]) -> Estimate:
    """With bounds that allow both for the luck of the seeds and for that of the shared rows.

    Seeds alone can agree closely on a group of ten rows, which says little about that group.
    """
    first, count = seeds[0], len(seeds)
    if count == 1:
        return first
    values = np.array([seed.value for seed in seeds])
    value, of_seeds = values.mean(axis=0), values.var(axis=0, ddof=1) / count
    variance = np.mean([seed.se**2 for seed in seeds], axis=0) + of_seeds
    # Satterthwaite's degrees of freedom: few only where the seeds are most of the variance.
    df = (count - 1) / np.maximum(ratio(of_seeds, variance, 0), 1e-3) ** 2

    def bounds(tail: float) -> Bounds:
        low, high = np.mean([seed.bounds(tail) for seed in seeds], axis=0)
        margin = critical_value(tail) * np.sqrt(of_seeds)
        stretch = critical_value(tail, np.nan_to_num(df, nan=count - 1)) / critical_value(tail)
        below, above = np.hypot(value - low, margin), np.hypot(high - value, margin)
        return value - stretch * below, value + stretch * above

    ideals = [seed.if_calibrated for seed in seeds if seed.if_calibrated is not None]
    return replace(
        first,
        value=value,
        se=np.sqrt(variance),
        bounds=bounds,
        if_calibrated=np.mean(ideals, axis=0) if ideals else None,
    )
