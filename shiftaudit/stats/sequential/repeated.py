"""Monitors that test each batch against the reference on its own."""

import numpy as np

from shiftaudit.runtime.arrays import Floats
from shiftaudit.stats.sequential.readings import Alarms


def repeat_tests(p_values: Floats, *, alpha: float, in_a_row: int = 1) -> Alarms:
    """Alarm where a stream's test has rejected `in_a_row` times running.

    `alpha` is for one batch, over all streams. A NaN neither extends a run nor ends it.
    """
    tested = np.isfinite(p_values)
    limit = alpha / max(1, p_values.shape[1])
    level = np.full(p_values.shape, np.nan)
    start = np.zeros(p_values.shape, dtype=int)
    run = np.zeros(p_values.shape[1])
    began = np.zeros(p_values.shape[1], dtype=int)
    judged = np.logical_or.accumulate(tested)
    for batch, p in enumerate(p_values):
        began[run == 0] = batch
        run = np.where(tested[batch], (run + 1) * (p <= limit), run)
        level[batch] = np.where(judged[batch], np.minimum(run / in_a_row, 1), np.nan)
        start[batch] = began
    return Alarms(level=level, start=start)
