"""Monitors that test each batch against the reference on its own."""

import numpy as np

from shiftaudit.runtime.arrays import Floats
from shiftaudit.stats.sequential.readings import Alarms, Readings, pooled
from shiftaudit.stats.sequential.threshold import normal_tail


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
    for batch, p in enumerate(p_values):
        began[run == 0] = batch
        run = np.where(tested[batch], (run + 1) * (p <= limit), run)
        # Short of an alarm, the level shows how near the test came.
        nearness = np.minimum(np.log(p.clip(1e-300, 1)) / np.log(limit), 0.99)
        level[batch] = np.minimum(np.where(run > 0, run, nearness) / in_a_row, 1)
        start[batch] = began
    return Alarms(level=np.where(tested, level, np.nan), start=start)


def z_tests(reference: Readings, batches: Readings) -> Floats:
    """P-values for each reading against the pooled reference, allowing for sampling alone."""
    mean = pooled(reference.value, reference.rows)
    row_variance = pooled(reference.row_variance, reference.rows)
    per_row = 1 / np.maximum(batches.rows, 1)
    variance = row_variance * (per_row + 1 / np.maximum(reference.rows.sum(axis=0), 1))
    z = (batches.value - mean) / np.sqrt(variance + (batches.step * per_row) ** 2 + 1e-200)
    with np.errstate(invalid="ignore"):
        tails: Floats = normal_tail(np.where(batches.two_sided, np.abs(z), z))
    return tails * (1 + batches.two_sided)
