"""Confidence bounds, for many estimates at once.

`tail` is the chance of missing on each side: 0.025 gives a 95% interval.
"""

from typing import TypeAlias

import numpy as np
import scipy  # Loads `scipy.special` on first use, which some runs never make.

from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.repeats import distinct_rows

Bounds: TypeAlias = tuple[Floats, Floats]

#: Each side's share of the 5% that a reported interval may miss.
TAIL = 0.025


def critical_value(tail: float, df: Floats | None = None) -> Floats:
    """Student's t, or the normal without `df`. Under one degree of freedom nothing is known."""
    if df is None:
        return np.asarray(-scipy.special.ndtri(tail))
    distinct, inverse = np.unique(df, return_inverse=True)
    values = np.where(distinct > 0, -scipy.special.stdtrit(np.maximum(distinct, 1), tail), np.inf)
    return values[inverse]


def binomial_bounds(share: Floats, trials: Floats, tail: float) -> Bounds:
    """Exact (Clopper-Pearson) bounds. `trials` may be an effective, fractional number."""
    # The inverse beta function is slow, and small groups repeat the same few counts.
    (share, trials), inverse = distinct_rows([np.nan_to_num(share), np.nan_to_num(trials)])
    hits = np.clip(share, 0, 1) * trials
    misses = trials - hits
    low = np.where(hits > 0, scipy.special.betaincinv(hits, misses + 1, tail), 0.0)
    high = np.where(misses > 0, 1 - scipy.special.betaincinv(misses, hits + 1, tail), 1.0)
    return low[inverse], high[inverse]


def t_bounds(value: Floats, se: Floats, df: Floats | None, tail: float) -> Bounds:
    with np.errstate(invalid="ignore"):
        margin = critical_value(tail, df) * se
    margin = np.where(np.isnan(margin), np.inf, margin)
    return value - margin, value + margin


def log_t_bounds(value: Floats, se: Floats, df: Floats | None, tail: float) -> Bounds:
    """t bounds on the log scale, which follow the skew of a mean of errors."""
    positive = value > 0
    with np.errstate(all="ignore"):
        low, high = t_bounds(np.log(value), se / value, df, tail)
        at_zero = t_bounds(value, se, df, tail)[1]
        return np.where(positive, np.exp(low), 0.0), np.where(positive, np.exp(high), at_zero)


def newcombe_auc_bounds(auc: Floats, positives: Floats, negatives: Floats, tail: float) -> Bounds:
    """Newcombe's (2006) score bounds, which stay open where the sample is perfectly ranked."""
    (auc, positives, negatives), inverse = distinct_rows([auc, positives, negatives])
    others = (positives + negatives) / 2 - 1
    with np.errstate(all="ignore"):
        scale = critical_value(tail) ** 2 / (positives * negatives)
    near, far = np.stack([auc, auc]), np.stack([np.zeros_like(auc), np.ones_like(auc)])
    for _ in range(30):
        middle = (near + far) / 2
        spread = 1 + others * ((1 - middle) / (2 - middle) + middle / (1 + middle))
        with np.errstate(invalid="ignore"):
            plausible = (middle - auc) ** 2 <= scale * middle * (1 - middle) * spread
        near, far = np.where(plausible, middle, near), np.where(plausible, far, middle)
    return far[0][inverse], far[1][inverse]
