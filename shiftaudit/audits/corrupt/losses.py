"""What a curve comes to: its knee and the area that it loses; and the sensors ranked by that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np

from shiftaudit.audits.corrupt.numbers import numbers_in
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.measured import plain
from shiftaudit.results.corrupt import Curve, Dependence, Loss, Point, Unit, score_at
from shiftaudit.results.scores import Scored
from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.errors import InputError

#: So that accuracy 0.90 − 0.85 counts as the 0.05 that it is.
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Yardstick:
    metric: Metric
    #: In the metric's units; unknown if it is a share of a clean score that is undefined.
    tolerance: float | None

    @classmethod
    def of(cls, metric: Metric, clean: Scored, tolerance: str | None) -> Self:
        scale = metric.scale
        score = clean.metrics[metric.name]
        if not tolerance and scale.direction == "zero" and score.se and score.n_effective:
            # A good model's bias is near 0, and a tenth of that is no damage worth the name.
            return cls(metric, 0.1 * score.se * score.n_effective**0.5)
        text = (tolerance or ("10%" if scale.maximum is None else "0.05")).strip()
        size, *others = numbers_in(text, "--tolerance")
        if others or size <= 0:
            raise InputError(f"--tolerance takes one number above 0, not {text!r}.")
        if text.endswith("%"):
            return cls(metric, None if score.value is None else size * abs(score.value))
        if None not in (scale.minimum, scale.maximum) and size > 1:
            raise InputError(
                f"--tolerance {text} is in the units of {metric.name}, which is at most "
                f"{scale.maximum:g}. Write 0.02 for two points, or 2% of the clean score."
            )
        return cls(metric, size)

    def curve(
        self,
        corruption: str,
        points: Sequence[Point],
        *,
        sensor: str | None = None,
        features: Sequence[str] = (),
        unit: Unit = "own",
        up_to: float | None,
        error: str | None = None,
    ) -> Curve:
        points = sorted(points, key=lambda point: point.strength)
        overall = self._loss(points, of_worst_group=False)
        grouped = any(point.worst for point in points)
        return Curve(
            corruption=corruption,
            sensor=sensor,
            features=list(features),
            unit=unit,
            points=points,
            knee=overall.knee,
            area_lost=overall.area_lost,
            worst_group=self._loss(points, of_worst_group=True) if grouped else None,
            up_to=up_to,
            error=error,
        )

    def _loss(self, points: Sequence[Point], of_worst_group: bool) -> Loss:
        strengths = np.array([point.strength for point in points])
        if self.tolerance is None or 0 not in strengths or len(points) < 2:
            return Loss(knee=None, area_lost=None)
        values = (score_at(point, self.metric.name, of_worst_group).value for point in points)
        badness = np.array([np.nan if v is None else self.metric.scale.badness(v) for v in values])
        origin = int(np.searchsorted(strengths, 0))
        worsening = badness - badness[origin]
        sides = (slice(origin, None), slice(origin, None, -1))
        knees = [_knee(strengths[side], worsening[side], self.tolerance) for side in sides]
        # A lucky gain in one direction does not make up for a loss in the other.
        area = np.trapezoid(np.maximum(worsening, 0), strengths) / np.ptp(strengths)
        return Loss(
            knee=min((knee for knee in knees if knee is not None), key=abs, default=None),
            area_lost=plain(np.array([area]))[0],
        )


def _knee(strengths: Floats, worsening: Floats, tolerance: float) -> float | None:
    """Walks outward from 0, and no further than the metric is defined."""
    for step in range(1, len(strengths)):
        before, now = worsening[step - 1 : step + 1]
        if np.isnan(now):
            break
        if now > 0 and now >= tolerance * (1 - _ROUNDING):
            return float(np.interp(tolerance, [before, now], strengths[step - 1 : step + 1]))
    return None


def rank_sensors(curves: Sequence[Curve]) -> list[Dependence]:
    """By the corruptions that met all sensors alike: in one unit, and with no curve failing."""
    by_sensor, units = defaultdict(list), defaultdict(set)
    for curve in curves:
        if curve.sensor is not None:
            by_sensor[curve.sensor].append(curve)
            units[curve.corruption].add(None if curve.area_lost is None else curve.unit)
    ranking = []
    for sensor, own in by_sensor.items():
        alike = [curve for curve in own if len(units[curve.corruption]) == 1]
        areas = _areas(alike) or _areas(own)
        features = list(dict.fromkeys(name for curve in own for name in curve.features))
        area = fmean(areas) if areas else None
        ranking.append(Dependence(sensor=sensor, features=features, area_lost=area))
    return sorted(ranking, key=lambda each: (each.area_lost is None, -(each.area_lost or 0)))


def _areas(curves: Sequence[Curve]) -> list[float]:
    return [curve.area_lost for curve in curves if curve.area_lost is not None]
