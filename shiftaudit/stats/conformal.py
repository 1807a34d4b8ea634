"""Scores as p-values that hold whatever the scores' distribution (Vovk et al. 2005)."""

import numpy as np

from shiftaudit.runtime.arrays import Floats


def conformal_p_values(calibration: Floats, scores: Floats) -> Floats:
    """The chance that a row like the calibration rows scores at least as high. Ties count."""
    as_high = len(calibration) - np.searchsorted(np.sort(calibration), scores, "left")
    return np.asarray((as_high + 1) / (len(calibration) + 1))
