"""The streams that follow the primary metric: on all rows, and in each group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shiftaudit.audits.ignoring import ignored_groups
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import measure
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Key, Scale
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.stats.sequential.readings import Readings, pooled
from shiftaudit.stats.sequential.streams import tamed_errors
from shiftaudit.tables.groupings import Grouping
from shiftaudit.tables.predictions import Predictions

#: Of one grouping. The smaller groups past these share a stream with the new ones.
_MOST_GROUPS = 100
_IGNORED = -1
_SQUARED = ("mse", "r2")


class PerformanceStreams:
    """Which groups have a stream of their own is settled by the reference alone."""

    def __init__(
        self, metric: Metric, reference: Sequence[Grouping], exclusions: Exclusions
    ) -> None:
        self._metric, self._min_size = metric, exclusions.min_size
        #: Empty for all rows, and `None` for a grouping's other groups.
        self.keys: list[Key | None] = [{}]
        self._stream_of_group: list[tuple[Ints, int]] = []
        for grouping in reference:
            ignored = ignored_groups(grouping, exclusions)
            sizes = grouping.sizes * ~ignored
            own = np.argsort(-sizes, kind="stable")[: min(_MOST_GROUPS, np.count_nonzero(sizes))]
            streams = np.where(ignored, _IGNORED, len(own))
            streams[own] = np.arange(len(own))
            self._stream_of_group.append((streams, len(own) + 1))
            self.keys += [*map(grouping.keys.__getitem__, own), None]

    def read(
        self, rows: Predictions, batch: Ints, batches: int, groupings: Sequence[Grouping] = ()
    ) -> Floats:
        """By batch and stream: the metric, its effective number of rows, and its standard error."""
        found = [self._measure(rows, batch, batches, 1, min_size=1)]
        for grouping, (streams, count) in zip(groupings, self._stream_of_group, strict=True):
            stream = streams[grouping.codes]
            kept = stream != _IGNORED
            cells = (batch.astype(np.int64) * count + stream)[kept]
            found.append(self._measure(rows.take(kept), cells, batches, count, self._min_size))
        return np.concatenate(found, axis=1)

    def _measure(
        self, rows: Predictions, cells: Ints, batches: int, count: int, min_size: int
    ) -> Floats:
        if not len(rows):
            return np.full((batches, count, 3), np.nan)
        measured = measure(rows, cells, batches * count, [self._metric])
        found = measured.estimates[self._metric.name]
        value = np.where(measured.sizes >= min_size, found.value, np.nan)
        effective = np.where(found.n_effective > 0, found.n_effective, measured.sizes)
        return np.stack([value, effective, found.se], axis=1).reshape(batches, count, 3)


def with_stand_ins(reference: Floats, keys: Sequence[Key | None], scale: Scale) -> Floats:
    """The reference's measurements, with its worst group standing in for groups that it lacks."""
    means = pooled_metric(reference)
    groups = [index for index, key in enumerate(keys) if key and np.isfinite(means[index])]
    if not groups:
        return reference
    worst = max(groups, key=lambda index: scale.badness(float(means[index])))
    lacking = np.array([key is None for key in keys]) & np.isnan(means)
    return np.where(lacking[:, None], reference[:, [worst]], reference)


def pooled_metric(measured: Floats) -> Floats:
    """Each stream's metric, averaged over the batches."""
    return pooled(measured[..., 0], np.nan_to_num(measured[..., 1]))


def as_readings(measured: Floats, metric: str, scale: Scale) -> Readings:
    """Measurements, the reference's first, turned so that up is worse."""
    value, rows, se = np.moveaxis(measured, -1, 0)
    rows = np.where(np.isfinite(value), rows, 0.0)
    sign, best = (-1, scale.maximum) if scale.direction == "higher" else (1, scale.minimum)
    readings = Readings(
        value=sign * value,
        rows=rows,
        row_variance=np.where(rows > 1, se**2 * rows, np.nan),
        step=np.full(value.shape[1], float(best is not None)),
        two_sided=np.full(value.shape[1], scale.direction in ("zero", "none")),
    )
    if best is None or None not in (scale.minimum, scale.maximum):
        return readings
    return tamed_errors(replace(readings, value=np.abs(value - best)), squared=metric in _SQUARED)
