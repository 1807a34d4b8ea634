"""One curve: damage, predict and score at each strength. This is what a worker runs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from msgspec.structs import replace

from shiftaudit.audits.corrupt.corruptions.base import Conditions
from shiftaudit.audits.corrupt.damaging import bundled, draw_damage, shares_outside
from shiftaudit.audits.corrupt.losses import Yardstick
from shiftaudit.audits.corrupt.scoring import Scorer
from shiftaudit.audits.corrupt.subject import Subject
from shiftaudit.audits.corrupt.trials import Trial
from shiftaudit.metrics.measured import undefined_score
from shiftaudit.models.base import ModelError
from shiftaudit.models.scoring import with_output
from shiftaudit.results.corrupt import Curve, Point
from shiftaudit.runtime.arrays import Array
from shiftaudit.tables.predictions import Predictions

#: Copies of a small table are scored together, up to about this many rows or values.
_ROWS_TOGETHER = 150_000
_VALUES_TOGETHER = 3_000_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Tracer:
    trials: Sequence[Trial]
    subject: Subject
    #: The labels of the subject's rows.
    rows: Predictions
    scorer: Scorer
    yardstick: Yardstick
    clean: Point
    conditions: Conditions
    repeats: int
    seed: int

    def curve(self, number: int) -> Curve:
        trial, error = self.trials[number], None
        try:
            points = self._points(trial)
        except ModelError as failure:
            error = str(failure)
            scores = dict.fromkeys(self.clean.metrics, undefined_score("the model failed"))
            points = [Point(n=0, metrics=scores, strength=s) for s in trial.strengths]
        numeric = any(channel.extent for channel in trial.channels)
        return self.yardstick.curve(
            trial.corruption.name,
            [replace(self.clean, outside=0.0 if numeric else None), *points],
            sensor=trial.sensors[0].name if len(trial.sensors) == 1 else None,
            features=[channel.feature.name for channel in trial.channels],
            unit=trial.unit,
            up_to=trial.up_to,
            error=error,
        )

    def _points(self, trial: Trial) -> list[Point]:
        repeats = 1 if trial.corruption.systematic else self.repeats
        subject = self.subject.focused_on([channel.feature.name for channel in trial.channels])
        copies, together, size = self._copies(trial, repeats), self._together(trial), len(self.rows)
        parts, outside = [], []
        while bundle := list(islice(copies, together)):
            count, damaged = len(bundle), bundled(bundle)
            outside.append(shares_outside(trial, damaged, count))
            rows = self.rows if count == 1 else self.rows.take(np.tile(np.arange(size), count))
            rows = with_output(rows, subject.answers(damaged, count))
            del bundle, damaged  # Else they would still be held while the next are made.
            sets = np.repeat(np.arange(count, dtype=np.int32), size)
            parts.append(self.scorer.measure(rows, sets, count))
        draws = np.arange(repeats * len(trial.strengths)).reshape(repeats, -1)
        shares = np.concatenate(outside)[draws].mean(axis=0)
        points = self.scorer.points(parts, draws, trial.strengths)
        return [
            replace(self._steadied(point), outside=None if math.isnan(share) else share)
            for point, share in zip(points, shares.tolist(), strict=True)
        ]

    def _copies(self, trial: Trial, repeats: int) -> Iterator[dict[str, Array]]:
        for draw in range(repeats):
            yield from map(draw_damage(trial, self.conditions, self.seed, draw), trial.strengths)

    def _together(self, trial: Trial) -> int:
        proba = self.subject.clean.proba
        values = sum(channel.values.size for channel in trial.channels)
        values += 0 if proba is None else proba.size
        return max(1, min(_ROWS_TOGETHER // len(self.rows), _VALUES_TOGETHER // values))

    def _steadied(self, point: Point) -> Point:
        """Adding in another order must not bend the curve of a feature that the model ignores."""

        def is_same(now: float | None, clean: float | None) -> bool:
            return now is not None and clean is not None and math.isclose(now, clean, rel_tol=1e-12)

        metrics = {
            name: replace(score, value=clean.value) if is_same(score.value, clean.value) else score
            for (name, score), clean in zip(
                point.metrics.items(), self.clean.metrics.values(), strict=True
            )
        }
        worst, before = point.worst, self.clean.worst
        if worst and before and is_same(worst.value, before.value):
            worst = replace(worst, value=before.value)
        return replace(point, metrics=metrics, worst=worst)
