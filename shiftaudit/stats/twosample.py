"""Tests of whether two samples come from one distribution, each with an effect size."""

import math
from dataclasses import dataclass

import numpy as np

from shiftaudit.runtime.arrays import Array, Ints

#: Under this expected count the chi-square approximation fails in the tail that matters.
_SPARSE_COUNT = 5
#: The part of the false-alarm rate that goes to the exact tests of rare categories.
_RARE_BUDGET = 0.1
_STRIDE = 64


@dataclass(frozen=True, slots=True)
class Difference:
    """How far apart two samples are, from 0 to 1, and how often chance alone does as much."""

    effect: float
    p_value: float


NO_DIFFERENCE = Difference(0.0, 1.0)


def ks_test(first: Array, second: Array) -> Difference:
    """Kolmogorov-Smirnov, on two sorted samples without NaN.

    The p-value is the limit for large samples, which errs high on small or tied ones.
    """
    if not (len(first) and len(second)):
        return NO_DIFFERENCE
    distance = max(_largest_lead(first, second), _largest_lead(second, first))
    size = len(first) * len(second) / (len(first) + len(second))
    return Difference(distance, _kolmogorov_tail(distance * math.sqrt(size)))


def _largest_lead(first: Array, second: Array) -> float:
    """The most by which the first distribution function exceeds the second."""

    def lead(rows: Ints) -> Array:
        return (rows + 1) / len(first) - np.searchsorted(second, first[rows], "right") / len(second)

    # The lead grows by at most one step a row, so few stretches can hold the maximum.
    starts = np.arange(0, len(first), _STRIDE)
    coarse = lead(starts)
    promising = starts[coarse + _STRIDE / len(first) > coarse.max()]
    rows = (promising[:, None] + np.arange(_STRIDE)).ravel()
    return float(lead(rows[rows < len(first)]).max())


def _kolmogorov_tail(x: float) -> float:
    if x < 0.2:
        return 1.0
    return min(1.0, 2 * sum((-1) ** k * math.exp(-2 * ((k + 1) * x) ** 2) for k in range(25)))


def share_test(first_hits: int, first_rows: int, second_hits: int, second_rows: int) -> Difference:
    """Fisher's exact test of two shares. The effect is their distance."""
    hits = first_hits + second_hits
    if not (first_rows and second_rows) or hits in (0, first_rows + second_rows):
        return NO_DIFFERENCE
    fewest = max(0, hits - second_rows)
    k = np.arange(fewest, min(hits, first_rows), dtype=float)
    ratios = (first_rows - k) * (hits - k) / ((k + 1) * (second_rows - hits + k + 1))
    log_chance = np.append(0.0, np.log(ratios).cumsum())
    chance = np.exp(log_chance - log_chance.max())
    as_unlikely = log_chance <= log_chance[first_hits - fewest] + 1e-7
    return Difference(
        abs(first_hits / first_rows - second_hits / second_rows),
        min(1.0, float(chance[as_unlikely].sum() / chance.sum())),
    )


def homogeneity_test(first: Ints, second: Ints) -> Difference:
    """Whether two samples' counts per category fit the same shares. The effect is total variation.

    Chi-square for the common categories, and exact tests for those too rare for it.
    """
    sizes = int(first.sum()), int(second.sum())
    counts = np.stack([first, second])[:, first + second > 0]
    if not all(sizes) or counts.shape[1] < 2:
        return NO_DIFFERENCE
    gaps = counts[0] / sizes[0] - counts[1] / sizes[1]
    effect = float(np.abs(gaps).sum() / 2)

    def exact(pair: Ints) -> float:
        return share_test(int(pair[0]), sizes[0], int(pair[1]), sizes[1]).p_value

    if counts.shape[1] == 2:
        return Difference(effect, exact(counts[:, 0]))
    totals = counts.sum(axis=0)
    rare = totals * min(sizes) < _SPARSE_COUNT * sum(sizes)
    common_p = _chi_square(counts[:, ~rare])
    if not rare.any():
        return Difference(effect, common_p)
    oddest = np.argmax(np.where(rare, gaps**2 / totals, -1))
    rare_p = 2 * min(exact(counts[:, rare].sum(axis=1)), exact(counts[:, oddest]) * int(rare.sum()))
    return Difference(effect, min(1.0, common_p / (1 - _RARE_BUDGET), rare_p / _RARE_BUDGET))


def _chi_square(counts: Ints) -> float:
    if counts.shape[1] < 2 or not counts.sum(axis=1).all():
        return 1.0
    expected = np.outer(counts.sum(axis=1) / counts.sum(), counts.sum(axis=0))
    return chi_square_tail(float(((counts - expected) ** 2 / expected).sum()), counts.shape[1] - 1)


def chi_square_tail(statistic: float, freedom: float) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(freedom, statistic)) if freedom > 0 else 1.0


def mann_whitney_test(first: Array, second: Array) -> Difference:
    """Whether the second sample runs higher (one-sided, ties allowed). The effect is AUC - 0.5."""
    values, inverse, ties = np.unique(
        np.concatenate([first, second]), return_inverse=True, return_counts=True
    )
    if not (len(first) and len(second)) or len(values) < 2:
        return NO_DIFFERENCE
    rows, pairs = len(inverse), len(first) * len(second)
    centred_ranks = ties.cumsum() - ties / 2 - rows / 2
    excess = float(centred_ranks[inverse[len(first) :]].sum())
    variance = pairs * float(ties @ centred_ranks**2) / (rows * (rows - 1))
    return Difference(excess / pairs, math.erfc((excess - 0.5) / math.sqrt(2 * variance)) / 2)
