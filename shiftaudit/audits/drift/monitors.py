"""The monitors that users choose between, behind one call."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from shiftaudit.options.drift import DEFAULT_IN_A_ROW, DriftOptions
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.stats.sequential.cusum import Cusum
from shiftaudit.stats.sequential.readings import Alarms, Readings
from shiftaudit.stats.sequential.repeated import repeat_tests


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    """All that is known of some subjects: columns, or groups of rows that are scored."""

    reference: Readings
    batches: Readings
    #: Each subject's test against the reference, in each batch.
    p_values: Floats
    #: Where each subject's streams begin, and the last one's end.
    bounds: Ints
    #: By batch and subject, where a sensor has plainly broken.
    broken: Bools
    #: The correlation between successive batches that each stream is allowed.
    carry: Floats

    def before(self, batch: int) -> Readings:
        return self.reference.then(self.batches.take(slice(batch)))


def run_monitor(name: str, evidence: Evidence, options: DriftOptions, alpha: float) -> Alarms:
    """Alarms by batch and subject."""
    if name == "cusum":
        monitor = Cusum(
            evidence.reference,
            alpha=alpha,
            horizon=options.horizon,
            min_change=options.min_change,
            carry=evidence.carry,
        )
        alarms = _strongest(monitor.watch(evidence.batches), evidence.bounds)
        sudden = evidence.broken & ~alarms.raised
        return Alarms(
            level=np.where(sudden, 1.0, alarms.level),
            start=np.where(sudden, np.arange(len(sudden))[:, None], alarms.start),
        )
    if name == "bonferroni":
        return repeat_tests(evidence.p_values, alpha=alpha / options.horizon)
    in_a_row = (options.in_a_row or DEFAULT_IN_A_ROW) if name == "in-a-row" else 1
    return repeat_tests(evidence.p_values, alpha=alpha, in_a_row=in_a_row)


def _strongest(alarms: Alarms, bounds: Ints) -> Alarms:
    level = np.nan_to_num(alarms.level, nan=-1)
    streams = np.column_stack([a + level[:, a:b].argmax(axis=1) for a, b in pairwise(bounds)])
    return Alarms(
        level=np.take_along_axis(alarms.level, streams, axis=1),
        start=np.take_along_axis(alarms.start, streams, axis=1),
    )
