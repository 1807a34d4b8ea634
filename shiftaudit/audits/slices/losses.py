"""What each row costs the metric, and how unusual the cost of a set of rows is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shiftaudit.metrics import terms
from shiftaudit.metrics.catalogue import Metric, Tallied
from shiftaudit.metrics.influences import row_influences
from shiftaudit.runtime.arrays import Array, Bools, Floats, ratio
from shiftaudit.tables.predictions import Predictions

#: Of the rows that are worse than average, this share is kept from steering the search alone.
_OUTLIERS = 0.01


@dataclass(frozen=True)
class Losses:
    """Standardised to a mean of 0 and a variance of 1. Higher is worse."""

    values: Floats
    #: Scaled to a mean square of 1; `None` if all are equal.
    weight: Floats | None

    @classmethod
    def of(cls, values: Floats, weight: Floats | None) -> Self:
        if weight is not None and len(weight):
            weight = weight / np.sqrt(np.mean(weight**2))
        return cls(_standardised(values, weight), weight)

    @cached_property
    def weighted(self) -> Floats:
        return self.values if self.weight is None else self.values * self.weight

    @cached_property
    def mass(self) -> Floats | None:
        """Each row's part in the variance of a total."""
        return None if self.weight is None else self.weight**2

    @cached_property
    def _skew(self) -> float:
        return max(float(np.mean(self.weighted**2 * self.weighted)), 0.0)

    def totals(self, inside: Bools) -> tuple[Floats, Floats]:
        """The loss and the mass of some rows."""
        mass = np.count_nonzero(inside) if self.mass is None else (self.mass * inside).sum()
        return np.asarray((self.weighted * inside).sum()), np.asarray(mass, float)

    def excess(self, total: Array, mass: Array) -> Floats:
        """By how many standard errors rows with this loss and mass are worse than the others."""
        variance = np.round(mass * (1 - mass / len(self.values)), 6)
        return ratio(total, np.sqrt(np.maximum(variance, 0)), 0)

    def evidence(self, total: Array, mass: Array) -> Floats:
        """The squared excess, less what a few rows can owe to skewed losses (Bennett's bound)."""
        excess = np.maximum(self.excess(total, mass), 0)
        lopsided = self._skew * (1 - 2 * mass / len(self.values))
        skew = np.maximum(ratio(lopsided * excess, np.sqrt(np.maximum(mass, 0)), 0), 1e-4)
        return ratio(excess**2 * 2 * ((1 + skew) * np.log1p(skew) - skew), skew**2)

    def tamed(self) -> Self:
        above = self.values[self.values > 0]
        ceiling = np.quantile(above, 1 - _OUTLIERS, method="higher") if len(above) else 0
        return self.of(np.minimum(self.values, ceiling), self.weight)

    def given(self, inside: Bools) -> Self:
        """What is left to explain once a slice is known: each side is standardised by itself."""
        values = np.empty(len(inside))
        for rows in (np.flatnonzero(inside), np.flatnonzero(~inside)):
            weight = None if self.weight is None else self.weight[rows]
            values[rows] = _standardised(self.values[rows], weight)
        return type(self)(values, self.weight)


def _standardised(values: Floats, weight: Floats | None) -> Floats:
    if not len(values) or values.min() == values.max():
        return np.zeros(len(values))
    centred = values - np.average(values, weights=weight)
    variance = np.average(centred**2, weights=None if weight is None else weight**2)
    return ratio(centred, np.sqrt(variance), 0)


@dataclass(frozen=True, slots=True)
class Costs:
    """Some rows as one metric sees them."""

    #: The rows that bear on it: for recall, the positives.
    counted: Bools
    #: Of the counted rows.
    losses: Losses
    #: Each row's weighted part of the errors, if the table shows any.
    errors: Floats | None

    @classmethod
    def of(cls, rows: Predictions, metric: Metric) -> Self:
        """A row's loss is how far it pulls the overall score towards worse."""
        influence, counted = row_influences(rows, metric)
        pull = influence * metric.scale.badness(1.0)
        weight = 1.0 if rows.weight is None else rows.weight
        counted = counted & (weight > 0)
        losses = Losses.of(pull[counted], None if rows.weight is None else rows.weight[counted])
        errors = _errors(rows, metric)
        return cls(counted, losses, None if errors is None else errors * counted * weight)


def _errors(rows: Predictions, metric: Metric) -> Array | None:
    """The metric's own terms if it is a mean error or a pass rate, or else the task's."""
    if isinstance(metric.method, Tallied):
        own, scale = metric.method.terms(rows), metric.scale
        if len(own.variables) == 1 and scale.direction == "lower" and own.variables[0].min() >= 0:
            return own.variables[0]
        if len(own.labels) == 1 and not own.variables:
            return own.labels[0] if scale.direction == "lower" else ~own.labels[0]
    if rows.pred is None:
        return None
    if rows.task.kind == "regression":
        return terms.squared_error(rows).variables[0]
    return ~terms.correct(rows).labels[0]
