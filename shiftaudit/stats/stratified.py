"""Whether two samples differ among rows that are otherwise alike."""

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.stats.twosample import NO_DIFFERENCE, Difference, chi_square_tail


def quantile_codes(values: Array, count: int) -> Ints:
    """Each value's slice, out of `count` equally full ones. Ties stay together."""
    edges = np.quantile(values, np.arange(1, count) / count, method="lower")
    return np.searchsorted(edges, values)


def stratified_test(outcomes: Ints, side: Floats, cells: Ints, bands: Ints) -> Difference:
    """A Mantel-Haenszel test of whether `outcomes` differ between the sides within `cells`.

    `side` is 1 or 0, less the chance of a 1 where that is known. Each cell lies in one band, and
    bands may differ in opposite ways without cancelling. The effect is the total variation within
    bands, weighted to where both sides have rows.
    """
    cells = np.unique(cells, return_inverse=True)[1]
    sizes = np.bincount(cells)
    side = side - (np.bincount(cells, side) / sizes)[cells]
    spread = np.bincount(cells, side**2)
    if spread.sum() < 1:
        return NO_DIFFERENCE
    kinds, band_count = int(outcomes.max()) + 1, int(bands.max()) + 1
    counts = np.bincount(cells * kinds + outcomes, minlength=len(sizes) * kinds).reshape(-1, kinds)
    shares = counts / sizes[:, None]
    band_of = np.zeros(len(sizes), dtype=int)
    band_of[cells] = bands
    excess = np.bincount(bands * kinds + outcomes, side, band_count * kinds).reshape(-1, kinds)
    weighted = shares * (spread * sizes / np.maximum(sizes - 1, 1))[:, None]
    statistic, freedom = 0.0, 0
    for band in range(band_count):
        own = band_of == band
        covariance = np.diag(weighted[own].sum(axis=0)) - weighted[own].T @ shares[own]
        variances, axes = np.linalg.eigh(covariance)
        # Contrasts that rest on a row or two are not normal enough to count.
        kept = variances > 0.5
        statistic += float(((excess[band] @ axes[:, kept]) ** 2 / variances[kept]).sum())
        freedom += int(kept.sum())
    effect = min(1.0, float(np.abs(excess).sum() / 2 / spread.sum()))
    return Difference(effect, chi_square_tail(statistic, freedom))
