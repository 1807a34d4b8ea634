"""Importance weights from density ratios (Shimodaira 2000), and where they cannot help."""

import numpy as np

from shiftaudit.runtime.arrays import Bools, Floats

#: A row is never beyond support unless it is this many times likelier in the current data.
_SMALLEST_UNSUPPORTED_RATIO = 5


def importance_weights(log_ratios: Floats) -> Floats:
    """Weights for the reference rows, with mean 1, cut at the root of their number (Ionides 2008)."""
    ratios = np.exp(log_ratios - log_ratios.max())
    weights = np.minimum(ratios / ratios.mean(), np.sqrt(len(ratios)))
    scaled: Floats = weights / weights.mean()
    return scaled


def unsupported_rows(reference: Floats, current: Floats) -> Bools:
    """By log ratios: the current rows that are as unlike the reference as its oddest few rows."""
    few = min(1 + len(reference) // 1_000, 20)
    edge = np.partition(reference, -few)[-few]
    return np.asarray(current >= max(edge, np.log(_SMALLEST_UNSUPPORTED_RATIO)))
