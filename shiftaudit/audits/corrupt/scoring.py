"""Sets of rows, one for each strength and draw, as the points of a curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self, TypeAlias

import numpy as np

from shiftaudit.audits.ignoring import exclusions_for, ignored_groups
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.evaluator import measure
from shiftaudit.metrics.measured import Measured
from shiftaudit.metrics.summary import MeasuredGrouping, worst_of
from shiftaudit.options.corrupt import CorruptOptions
from shiftaudit.results.corrupt import Point
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Worst
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.stats.intervals import Bounds
from shiftaudit.tables.groupings import Grouping
from shiftaudit.tables.predictions import Predictions

#: Some sets of rows as wholes, and then by the groups of each grouping.
Sets: TypeAlias = Sequence[Measured]


def followed_metrics(metrics: Sequence[Metric], options: CorruptOptions) -> Sequence[Metric]:
    """No companions by default: they would be computed again at each of hundreds of points."""
    metrics[0].scale.require_direction(metrics[0].name, "A knee")
    return metrics if options.metric else metrics[:1]


@dataclass(frozen=True, slots=True)
class Scorer:
    metrics: Sequence[Metric]
    groupings: Sequence[Grouping]
    exclusions: Exclusions
    #: Through all the groupings in turn, the groups that --ignore-group leaves in.
    heeded: Bools

    @classmethod
    def of(
        cls, metrics: Sequence[Metric], groupings: Sequence[Grouping], options: CorruptOptions
    ) -> Self:
        exclusions = exclusions_for(groupings, options)
        heeded = [~ignored_groups(grouping, exclusions) for grouping in groupings]
        return cls(metrics, groupings, exclusions, np.concatenate([np.zeros(0, bool), *heeded]))

    def measure(self, rows: Predictions, sets: Ints, count: int) -> Sets:
        """`rows` are those that the groupings describe, once or several times over."""
        measured = [measure(rows, sets, count, self.metrics)]
        for grouping in self.groupings:
            codes = sets.astype(np.intp) * len(grouping) + np.resize(grouping.codes, len(rows))
            measured.append(measure(rows, codes, count * len(grouping), self.metrics[:1]))
        return measured

    def points(
        self, parts: Sequence[Sets], draws: Ints, strengths: Sequence[float], runs: int = 1
    ) -> list[Point]:
        """`draws` is draws x strengths, and numbers the sets of all the parts in order."""
        overall, *grouped = (_Joined(same) for same in zip(*parts, strict=True))
        points = []
        for place, scored in enumerate(overall.mean_of(draws, self.metrics).scored()):
            worst, undefined = (
                self._worst(grouped, draws[:, [place]], runs) if grouped else (None, 0)
            )
            points.append(
                Point(
                    n=scored.n,
                    metrics=scored.metrics,
                    strength=strengths[place],
                    worst=worst,
                    undefined_groups=undefined,
                )
            )
        return points

    def _worst(self, grouped: Sequence["_Joined"], draws: Ints, runs: int) -> tuple[Worst, int]:
        """At one strength: the worst group, and how many groups lack a score that they owe."""
        primary, exclusions = self.metrics[0], self.exclusions
        groupings = [
            MeasuredGrouping(
                grouping.columns,
                grouping.values,
                joined.mean_of(draws * len(grouping) + np.arange(len(grouping)), [primary]),
            )
            for grouping, joined in zip(self.groupings, grouped, strict=True)
        ]
        sizes = np.concatenate([each.measured.sizes for each in groupings])
        values = np.concatenate([each.measured.estimates[primary.name].value for each in groupings])
        included = self.heeded & (sizes >= exclusions.fewest_rows(runs))
        undefined = 0 if exclusions.skip_undefined else int((~np.isfinite(values[included])).sum())
        return worst_of(primary, groupings, included), undefined


class _Joined:
    """Several measurements end to end."""

    def __init__(self, parts: Sequence[Measured]) -> None:
        self._parts = parts
        self._sizes = np.concatenate([part.sizes for part in parts])
        self._field, self._bounds = cache(self._join_field), cache(self._join_bounds)

    def mean_of(self, draws: Ints, metrics: Sequence[Metric]) -> Measured:
        estimates = {metric.name: self._mean_estimate(metric.name, draws) for metric in metrics}
        return Measured(metrics, self._sizes[draws[0]], estimates)

    def _mean_estimate(self, metric: str, draws: Ints) -> Estimate:
        """Draws damage the same rows, so they are no new evidence: their bounds are averaged."""

        def mean(field: str) -> Floats:
            return np.asarray(self._field(metric, field)[draws].mean(axis=0))

        def bounds(tail: float) -> Bounds:
            low, high = self._bounds(metric, tail)[:, draws].mean(axis=1)
            return low, high

        return Estimate(
            value=mean("value"),
            se=mean("se"),
            n_effective=mean("n_effective"),
            bounds=bounds,
            reason=self._parts[0].estimates[metric].reason,
            df=mean("df"),
            if_calibrated=mean("if_calibrated"),
        )

    def _join_field(self, metric: str, field: str) -> Floats:
        found = [getattr(part.estimates[metric], field) for part in self._parts]
        return np.full(len(self._sizes), np.nan) if found[0] is None else np.concatenate(found)

    def _join_bounds(self, metric: str, tail: float) -> Floats:
        return np.hstack([part.estimates[metric].bounds(tail) for part in self._parts])
