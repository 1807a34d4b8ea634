"""Batches in which a sensor has plainly broken, however much its readings usually vary.

Ranks cannot tell 9999 from a record high, and a seasonal column is allowed wide swings of rank.
"""

import numpy as np

from shiftaudit.runtime.arrays import Bools, Floats, ratio

#: A value is wild if it lies this many of the reference's ranges outside that range.
_RANGES_AWAY = 3
_WILD_SHARE, _FEWEST_WILD = 0.1, 5
#: A stuck batch has so many rows of one value that independent rows would have this chance of it.
_STUCK_CHANCE, _FEWEST_STUCK = 1e-9, 10
#: In a smaller part of the usual rows, a reading that changes slowly may well stand still.
_STUCK_PART = 0.75
_ROUNDING = 1e-12


def wild_batches(reference: Floats, mean: Floats, sd: Floats, rows: Floats) -> Bools:
    """Those with many values far outside the sorted reference.

    Cantelli's inequality bounds their share from below, so that one outlier cannot pass for many.
    """
    low, high = reference[0], reference[-1]
    beyond = np.maximum(np.maximum(low - mean, mean - high) - _RANGES_AWAY * (high - low), 0)
    share = ratio(beyond, np.hypot(beyond, sd), 0) ** 2
    return np.asarray((share >= _WILD_SHARE) & (share * rows >= _FEWEST_WILD) & (high > low))


def stuck_batches(
    reference: Floats, mean: Floats, sd: Floats, rows: Floats, usual_rows: float
) -> Bools:
    """Those that hold one value throughout, unless it is as usual as a dry day's rainfall."""
    blur = _ROUNDING * np.abs(mean)
    same = reference.searchsorted(mean + blur, "right") - reference.searchsorted(mean - blur)
    share = (same + 1) / (len(reference) + 1)
    unlikely = (share < 0.5) & (rows * np.log(share) < np.log(_STUCK_CHANCE))
    enough = rows >= max(_FEWEST_STUCK, _STUCK_PART * usual_rows)
    return np.asarray(hold_one_value(mean, sd) & enough & unlikely)


def hold_one_value(mean: Floats, sd: Floats) -> Bools:
    return np.asarray(sd <= _ROUNDING * np.abs(mean))
