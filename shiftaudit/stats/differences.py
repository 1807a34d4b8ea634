"""Whether two independent estimates differ."""

import numpy as np
import scipy

from shiftaudit.runtime.arrays import Floats
from shiftaudit.stats.intervals import TAIL, critical_value


def one_sided_p_values(difference: Floats, margins: Floats, dfs: Floats) -> Floats:
    """The chance of so large a difference when there is none.

    `margins` holds, for each of the two estimates, the arm of its 95% interval that faces the
    other. Unlike a standard error, that arm is right for skewed estimates and is not zero for
    5 right of 5. `dfs` is infinite where an estimate has no degrees of freedom to speak of.
    """
    with np.errstate(all="ignore"):
        variances = (margins / critical_value(TAIL, dfs.ravel()).reshape(dfs.shape)) ** 2
        total = variances.sum(axis=0)
        welch_df = np.nan_to_num(total**2 / (variances**2 / dfs).sum(axis=0), nan=np.inf)
        p_values = scipy.special.stdtr(welch_df, -difference / np.sqrt(total))
    return np.where(np.isnan(p_values), 1.0, p_values)
