"""What is known when. Rows are in time order, so the labels that have arrived are the first few."""

from dataclasses import dataclass

import numpy as np

from shiftaudit.audits.backtest.policies import history_span
from shiftaudit.audits.streams.batching import Batches
from shiftaudit.audits.streams.spans import Span
from shiftaudit.runtime.arrays import Array, Floats, Ints


@dataclass(frozen=True, slots=True, kw_only=True)
class Calendar:
    #: Where each batch begins among the rows, and the last one's end.
    bounds: Ints
    #: Each row's time and each batch's beginning, if there are dates.
    times: Array
    starts: Array
    delay: Span

    @classmethod
    def of(cls, batches: Batches, delay: str | None) -> "Calendar":
        times, starts = (np.empty(0) if x is None else x for x in (batches.times, batches.starts))
        span = history_span(delay or "0", "--label-delay", times.dtype.kind == "M")
        return cls(bounds=batches.bounds, times=times, starts=starts, delay=span)

    @property
    def has_dates(self) -> bool:
        return bool(self.times.dtype.kind == "M")

    @property
    def batches(self) -> int:
        return len(self.bounds) - 1

    def arrived(self, batch: int) -> int:
        """How many rows' labels have arrived before this batch begins."""
        if not (self.delay.unit and self.delay.count):
            return int(self.bounds[max(batch - int(self.delay.count), 0)])
        return int(self.times.searchsorted(self.delay.before(self.starts[batch])))

    def has_passed(self, span: Span, since: int, batch: int) -> bool:
        if span.unit:
            return bool(span.before(self.starts[batch]) >= self.starts[since])
        return batch - since >= span.count

    def window_start(self, span: Span, end: int) -> int:
        """The first row of the span that ends with the row before `end`."""
        if span.unit:
            return int(self.times.searchsorted(span.before(self.times[end - 1]), "right"))
        return int(self.bounds[max(int(self.bounds.searchsorted(end)) - int(span.count), 0)])

    def decayed(self, half_life: Span, rows: Ints) -> Floats:
        """Weights that average 1, for some rows in time order."""
        if half_life.unit:
            ages = (self.times[rows[-1]] - self.times[rows]) / half_life.length
        else:
            batches = self.bounds.searchsorted(rows, "right")
            ages = (batches[-1] - batches) / half_life.count
        weights = np.exp2(-ages)
        return np.asarray(weights / weights.mean())
