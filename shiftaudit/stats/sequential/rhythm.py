"""Whether a stream's batches depend on earlier ones."""

from statistics import NormalDist

import numpy as np

from shiftaudit.runtime.arrays import Floats, ratio

_ALPHA = 0.025
_FEWEST = 8
_LONGEST_LAG = 60
#: Fewer batches cannot tell wandering from a trend, and allowing for a trend would hide it.
FEWEST_FOR_CARRY = 30
_CARRY_ALPHA, _MOST_CARRY = 0.05, 0.9


def find_rhythm(values: Floats) -> int | None:
    """The lag at which the values most resemble themselves, if chance cannot explain it.

    A lag of 1 is a stream that wanders; a longer one is a season.
    """
    known = np.isfinite(values)
    size = int(known.sum())
    if size < _FEWEST or np.ptp(values[known]) == 0:
        return None
    centred = np.where(known, values - values[known].mean(), 0.0)
    lags = np.arange(1, min(size // 2, _LONGEST_LAG) + 1)
    found = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    # Exact mean and large-sample variance of the correlations of independent values.
    scores = (found + (size - lags) / (size * (size - 1))) * np.sqrt(
        size * (size + 2) / (size - lags)
    )
    chances = np.where(lags == 1, _ALPHA, _ALPHA / len(lags))
    beyond_chance = scores > [-NormalDist().inv_cdf(chance) for chance in chances]
    # A wandering stream correlates at every short lag; a season's correlation dips and returns.
    seasonal = beyond_chance & np.logical_or.accumulate(found < 0) & (found > 0.6 * found[0])
    if seasonal.any():
        return int(lags[np.argmax(np.where(seasonal, found, -1))])
    return 1 if beyond_chance[0] else None


def carry_over(values: Floats) -> Floats:
    """Of batches x streams: each stream's lag-1 autocorrelation, or 0 if chance explains it."""
    known = np.isfinite(values)
    size = np.maximum(known.sum(axis=0), 1)
    centred = np.where(known, values - np.where(known, values, 0).sum(axis=0) / size, 0)
    # What a constant stream leaves is rounding error, which is the same in every batch.
    centred = centred.round(12)
    found = ratio((centred[1:] * centred[:-1]).sum(axis=0), (centred**2).sum(axis=0), 0)
    is_clear = (found + 1 / size) * np.sqrt(size) > -NormalDist().inv_cdf(_CARRY_ALPHA)
    unbiased = np.minimum(found + (1 + 4 * found) / size, _MOST_CARRY)
    return np.where(is_clear & (size >= FEWEST_FOR_CARRY), unbiased, 0.0)
