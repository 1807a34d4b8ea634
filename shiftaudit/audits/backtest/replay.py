"""Plays one policy through the history."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shiftaudit.audits.backtest.history import History, Service
from shiftaudit.audits.backtest.policies import PolicyRules, Rule
from shiftaudit.audits.backtest.triggers import next_drop
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.models.base import ModelError, Output
from shiftaudit.options.backtest import BacktestOptions


@dataclass(frozen=True, slots=True, kw_only=True)
class Tenure:
    """The rows that one model predicted, from the batch `start` until it was replaced."""

    start: int
    rows: slice
    trained_on: int
    output: Output
    #: What the model before it would have said of them.
    replaced: Output | None


@dataclass(frozen=True, slots=True)
class Played:
    tenures: list[Tenure] = field(default_factory=list)
    #: The batches before which a refit failed, and why. The old model served on.
    failures: list[tuple[int, str]] = field(default_factory=list)


@dataclass(frozen=True, slots=True, kw_only=True)
class Replay:
    history: History
    #: The model that every policy starts from.
    first: Service
    #: The batches before which a rule refits, for the rules that do not depend on the model.
    schedules: Mapping[Rule, Sequence[int]]
    metric: Metric
    options: BacktestOptions

    def __call__(self, policy: PolicyRules) -> Played:
        history, played = self.history, Played()
        end = history.calendar.batches
        replaced, serving = None, self.first
        due = self._due(policy.when, serving)
        while due and history.row_at(due[0]) < history.row_at(end):
            batch = due.pop(0)
            unscored = history.row_at(batch) == history.row_at(serving.start)
            if unscored or history.known(batch) == history.known(serving.start):
                continue
            try:
                successor = history.serve(policy.rows, batch)
                due = self._due(policy.when, successor)
            except ModelError as error:
                played.failures.append((batch, str(error)))
                due = [batch + 1] if policy.when.kind == "drop" else due
                continue
            played.tenures.append(self._tenure(serving, replaced, batch))
            replaced, serving = serving, successor
        played.tenures.append(self._tenure(serving, replaced, end))
        return played

    def _due(self, when: Rule, service: Service) -> list[int]:
        if when.kind != "drop":
            return [batch for batch in self.schedules.get(when, ()) if batch > service.start]
        batch = next_drop(self.history, when, service, self.metric, self.options)
        return [] if batch is None else [batch]

    def _tenure(self, service: Service, replaced: Service | None, end: int) -> Tenure:
        rows = self.history.rows_between(service.start, end)
        return Tenure(
            start=service.start,
            rows=rows,
            trained_on=service.trained_on,
            output=self.history.predict(service.fitted, rows),
            replaced=None if replaced is None else self.history.predict(replaced.fitted, rows),
        )
