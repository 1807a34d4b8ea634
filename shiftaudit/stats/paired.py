"""Whether two estimates made on the same rows differ, for many pairs at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from shiftaudit.runtime.arrays import Floats, ratio
from shiftaudit.stats.intervals import Bounds, t_bounds


@dataclass(frozen=True, slots=True)
class PairedTest:
    #: The bounds on the difference that each miss with the given chance.
    bounds: Callable[[float], Bounds]
    #: One-sided p-values, that the difference is above zero and that it is below.
    p_above: Floats
    p_below: Floats

    @property
    def p_either(self) -> Floats:
        return np.asarray(np.minimum(1, 2 * np.minimum(self.p_above, self.p_below)))


def paired_t(difference: Floats, se: Floats, df: Floats) -> PairedTest:
    with np.errstate(all="ignore"):
        t = np.where(df > 0, difference / se, np.nan)
    above, below = (
        np.nan_to_num(scipy.special.stdtr(np.maximum(df, 1), side * t), nan=1.0) for side in (-1, 1)
    )
    return PairedTest(partial(t_bounds, difference, se, df), above, below)


def paired_shares(
    difference: Floats, variance: Floats, trials: Floats, df: Floats | None = None
) -> PairedTest:
    """McNemar's exact test and the bounds of Bonett and Price (2012).

    They are applied to the table of `trials` pairs that has this difference and variance, which
    for a plain share is the real one. With clusters (`df`), Student's test must agree as well.
    """
    net = trials * difference
    discordant = np.maximum(trials**2 * variance + net * difference, np.abs(net))
    gained, lost = (np.round((discordant + side * net) / 2, 6) for side in (1, -1))
    above, below = _sign_test(gained, lost), _sign_test(lost, gained)
    if df is not None:
        student = paired_t(difference, np.sqrt(variance), df)
        above, below = np.maximum(above, student.p_above), np.maximum(below, student.p_below)
    padded = trials + 2
    se = np.sqrt(discordant + 2 - net**2 / padded) / padded
    return PairedTest(partial(t_bounds, net / padded, se, df), above, below)


def trials_behind(difference: Floats, variance: Floats, discordant: Floats) -> Floats:
    """The most trials whose table would have no more than so many discordant pairs."""
    squared = difference**2
    by_variance = ratio(
        2 * discordant, squared + np.sqrt(squared**2 + 4 * variance * discordant), np.inf
    )
    most = np.minimum(by_variance, ratio(discordant, np.abs(difference), np.inf))
    return np.where(discordant > 0, most, np.inf)


def _sign_test(hits: Floats, misses: Floats) -> Floats:
    """The chance of at least so many heads from a fair coin. The counts may be fractional."""
    return np.where(hits > 0, scipy.special.betainc(hits, misses + 1, 0.5), 1.0)
