"""A self-starting CUSUM that measures each batch against how much earlier batches varied."""

import numpy as np

from shiftaudit.runtime.arrays import Bools, Floats
from shiftaudit.stats.sequential.readings import Alarms, Readings
from shiftaudit.stats.sequential.threshold import SLACK, cusum_threshold

#: With fewer reference batches, their variance is too loosely known to show even a large step.
REFERENCE_PARTS = 10
#: A stream that the reference hardly covers is judged once it has this many readings.
_FEWEST_READINGS = 4
#: A wilder reading enters the baseline as this many standard errors, so as not to mask the next.
_WILDEST = 4.0
#: How far a sum may pass the threshold, which bounds how long an alarm outlasts its cause.
_OVERSHOOT = 2 * SLACK


class Cusum:
    """Watches many streams at once. Quiet batches join the baseline; batches in alarm do not.

    Under no change the studentised readings are independent and near standard normal, so the
    threshold can be computed, and a reference that is off by chance does not add up to an alarm.
    """

    def __init__(
        self,
        reference: Readings,
        *,
        alpha: float,
        horizon: int,
        min_change: float,
        carry: Floats | float = 0.0,
    ) -> None:
        """`alpha` is the chance of any false alarm in the first `horizon` batches.

        A change under `min_change` row standard deviations never adds up to an alarm.
        `carry` is each stream's correlation from one batch to the next.
        """
        streams = len(reference.step)
        self._threshold = cusum_threshold(alpha, horizon, max(1, reference.sides))
        self._step = reference.step
        self._signs = np.stack([np.ones(streams), np.where(reference.two_sided, -1.0, 0.0)])
        self._finest = (min_change / SLACK) ** 2
        self._sums = np.zeros((2, streams))
        self._starts = np.zeros((2, streams), dtype=int)
        self._since_start = np.zeros((2, streams))
        self._seen = 0
        self._baseline = _Baseline(streams)
        for reading in zip(reference.value, reference.rows, reference.row_variance, strict=True):
            self._baseline.add(*reading)
        #: For each direction, the baseline as it was when that sum last left zero.
        self._anchors = np.stack([self._baseline.totals] * 2)
        self._carry = carry
        #: The previous batch's studentised reading, and its standard error.
        self._last: Floats = np.zeros(streams)
        self._last_error: Floats = np.ones(streams)
        if np.any(carry):
            self._last_error, _ = self._baseline.predict(
                reference.rows[-1], self._step, self._finest
            )
            self._last = np.nan_to_num(reference.value[-1] - self._baseline.mean) / self._last_error

    def watch(self, batches: Readings) -> Alarms:
        """Take in further batches. Starts count from the first batch that was ever watched."""
        level = np.empty(batches.value.shape)
        start = np.empty(batches.value.shape, dtype=int)
        readings = zip(batches.value, batches.rows, batches.row_variance, strict=True)
        for batch, reading in enumerate(readings):
            judged = self._advance(*reading)
            level[batch] = np.where(judged, self._sums.max(axis=0) / self._threshold, np.nan)
            falling = self._sums[1] > self._sums[0]
            start[batch] = np.where(falling, self._starts[1], self._starts[0])
        return Alarms(level=level, start=start)

    def _advance(self, value: Floats, rows: Floats, row_variance: Floats) -> Bools:
        """Update the sums and the baseline, and tell which streams could be judged."""
        baseline = self._baseline
        judged = np.isfinite(value) & (baseline.readings >= _FEWEST_READINGS)
        error, freedom = baseline.predict(rows, self._step, self._finest)
        studentised = np.where(judged, (value - baseline.mean) / error, 0.0)

        at_rest = self._sums == 0
        np.copyto(self._anchors, baseline.totals, where=at_rest[:, None])
        scores = self._signs * _normal_score(judged * self._whitened(studentised, error), freedom)
        self._move_starts(scores, at_rest)
        sums = self._sums + scores - SLACK * judged
        self._sums = sums.clip(0, self._threshold + _OVERSHOOT)
        self._seen += 1

        tamed = baseline.mean + studentised.clip(-_WILDEST, _WILDEST) * error
        baseline.add(np.where(judged, tamed, value), rows, row_variance)
        # In alarm, forget what was learnt since the change began, or it would become the norm.
        for anchor, sums in zip(self._anchors, self._sums, strict=True):
            np.copyto(baseline.totals, anchor, where=sums >= self._threshold)
        return np.asarray(judged)

    def _whitened(self, studentised: Floats, error: Floats) -> Floats:
        """What the previous batch does not account for."""
        if not np.any(self._carry):
            return studentised
        # A batch with more sampling noise than its neighbour resembles it less.
        likeness = np.minimum(error, self._last_error) / np.maximum(error, self._last_error)
        carry, last = self._carry * likeness, self._last.clip(-_WILDEST, _WILDEST)
        self._last, self._last_error = studentised, error
        # The baseline's own mean rests on fewer independent batches than it has seen.
        doubt = 2 * carry / ((1 - carry) * np.maximum(self._baseline.readings, 1))
        whitened: Floats = (studentised - carry * last) / np.sqrt((1 - carry**2) * (1 + doubt))
        return whitened

    def _move_starts(self, scores: Floats, at_rest: Bools) -> None:
        """A change began when its sum left zero, or with a batch that outweighs all since then."""
        together = (self._since_start + scores) / np.sqrt(self._seen - self._starts + 1)
        afresh = at_rest | ((scores > together) & (self._sums < self._threshold))
        self._starts[afresh] = self._seen
        self._since_start = np.where(afresh, 0, self._since_start) + scores


class _Baseline:
    """Running moments of each stream's readings, weighted by their rows."""

    def __init__(self, streams: int) -> None:
        self.totals = np.zeros((7, streams))
        self.readings, self.mean, self._squares = self.totals[:3]
        self._rows, self._rows_squared, self._variances, self._variance_rows = self.totals[3:]

    def add(self, value: Floats, rows: Floats, row_variance: Floats) -> None:
        known = np.isfinite(value)
        rows = np.where(known, rows, 0.0)
        gap = np.where(known, value - self.mean, 0.0)
        self.readings += known
        self._rows += rows
        self._rows_squared += rows**2
        share = rows / np.maximum(self._rows, 1)
        self.mean += share * gap
        self._squares += rows * (1 - share) * gap**2
        measured = np.isfinite(row_variance)
        self._variances += rows * np.where(measured, row_variance, 0.0)
        self._variance_rows += rows * measured

    def predict(self, rows: Floats, step: Floats, finest: float) -> tuple[Floats, Floats]:
        """The standard error of the next reading about the mean, and its degrees of freedom.

        It has a part for sampling, which shrinks with the batch's rows, and a part for how
        batches differ beyond that (the moment estimate of DerSimonian and Laird).
        """
        total = np.maximum(self._rows, 1)
        concentration = np.maximum(self._rows_squared, 1) / total**2
        row_variance = self._variances / np.maximum(self._variance_rows, 1)
        excess = np.maximum(self._squares - (self.readings - 1) * row_variance, 0)
        between = excess / np.maximum(total * (1 - concentration), 1)
        per_row = 1 / np.maximum(rows, 1)
        # The step term keeps one or two rare rows from looking like many standard errors.
        sampling = row_variance * (per_row + 1 / total) + (step * per_row) ** 2
        floor = row_variance * finest + (step * finest) ** 2
        variance = np.maximum(between * (1 + concentration) + sampling, floor)
        return np.sqrt(np.maximum(variance, 1e-200)), np.maximum(1 / concentration - 1, 1)


def _normal_score(t: Floats, freedom: Floats) -> Floats:
    """The standard normal value with the same tail as Student's t (Wallace's approximation)."""
    size = np.sqrt(freedom * np.log1p(t**2 / freedom)) * (8 * freedom + 1) / (8 * freedom + 3)
    score: Floats = np.copysign(size, t)
    return score
