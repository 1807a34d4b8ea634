"""Corrections for having looked at many things."""

import numpy as np

from shiftaudit.runtime.arrays import Floats


def holm(p_values: Floats) -> Floats:
    """Holm's adjusted p-values. NaN marks a test that was not made, and stays NaN."""
    tested = np.flatnonzero(~np.isnan(p_values))
    order = tested[np.argsort(p_values[tested], kind="stable")]
    adjusted = np.full(len(p_values), np.nan)
    stepped = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(1.0, np.maximum.accumulate(stepped))
    return adjusted
