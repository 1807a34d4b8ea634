"""The labelled past, handed to a model only as far as it was known at the time."""

from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.audits.backtest.calendar import Calendar
from shiftaudit.audits.backtest.policies import Rule
from shiftaudit.models.base import Fitted, Model, ModelError, Output
from shiftaudit.models.features import Features
from shiftaudit.models.scoring import target_of
from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.groupings import Grouping, crossed
from shiftaudit.tables.predictions import Predictions


@dataclass(frozen=True, slots=True)
class Service:
    """A model in use from the batch `start`, and how its rows were chosen."""

    fitted: Fitted
    rule: Rule
    start: int
    trained_on: int


@dataclass(frozen=True, slots=True, kw_only=True)
class History:
    """Rows here are the labelled ones, numbered in time order."""

    model: Model
    calendar: Calendar
    #: Each row's place in the calendar, which counts unlabelled rows too.
    places: Ints
    features: Features
    truth: Predictions
    groupings: list[Grouping]
    #: How many batches come before the replay.
    reference: int

    @property
    def replayed(self) -> slice:
        return self.rows_between(self.reference, self.calendar.batches)

    def row_at(self, batch: int) -> int:
        """The first row of this batch or a later one."""
        return int(self.places.searchsorted(self.calendar.bounds[batch]))

    def rows_between(self, start: int, end: int) -> slice:
        return slice(self.row_at(start), self.row_at(end))

    def known(self, batch: int) -> int:
        """How many rows have their label when this batch begins."""
        return int(self.places.searchsorted(self.calendar.arrived(batch)))

    def training_rows(self, rule: Rule, batch: int) -> Ints:
        """The only way that a fit comes by its rows."""
        start = 0
        if rule.kind == "window" and rule.span and (end := self.calendar.arrived(batch)):
            start = int(self.places.searchsorted(self.calendar.window_start(rule.span, end)))
        return np.arange(start, self.known(batch))

    def serve(self, rule: Rule, batch: int) -> Service:
        rows = self.training_rows(rule, batch)
        return Service(self.fit(rule, rows), rule, batch, len(rows))

    def fit(self, rule: Rule, rows: Ints) -> Fitted:
        if len(rows) < 2:
            raise ModelError("Fewer than two rows had their label by then.")
        groups = crossed([grouping.take(rows) for grouping in self.groupings])
        target = target_of(self.truth.take(rows), groups)
        if rule.kind == "decay" and rule.span:
            weights = self.calendar.decayed(rule.span, self.places[rows])
            weights = weights if target.weights is None else weights * target.weights
            target = replace(target, weights=weights)
        return self.model.fit(self.features.take(rows), target)

    def predict(self, fitted: Fitted, rows: slice | Ints) -> Output:
        return fitted.predict(self.features.take(rows))
