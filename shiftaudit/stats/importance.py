"""Importance weights from density ratios (Shimodaira 2000), and where they cannot help."""

import numpy as np

from shiftaudit.runtime.arrays import Bools, Floats

#: Where more of the current rows than this have no support, reweighting says too little.
MOST_UNSUPPORTED = 0.1
#: A row is never beyond support unless it is this many times likelier in the current data.
_SMALLEST_UNSUPPORTED_RATIO = 5


def importance_weights(log_ratios: Floats) -> Floats:
    """Weights of mean 1 for the reference rows, cut at √n (Ionides 2008)."""
    ratios = np.exp(log_ratios - log_ratios.max())
    weights = np.minimum(ratios / ratios.mean(), np.sqrt(len(ratios)))
    scaled: Floats = weights / weights.mean()
    return scaled


def unsupported_rows(reference: Floats, current: Floats) -> Bools:
    """By log ratios: the current rows that are as unlike the reference as its oddest few rows."""
    few = min(1 + len(reference) // 1_000, 20)
    edge = np.partition(reference, -few)[-few]
    return np.asarray(current >= max(edge, np.log(_SMALLEST_UNSUPPORTED_RATIO)))
