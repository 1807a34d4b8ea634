"""How much an estimate varies when rows, or whole clusters of rows, are drawn afresh."""

from dataclasses import dataclass

import numpy as np

from shiftaudit.metrics.estimate import Estimate, binomial_estimate
from shiftaudit.metrics.tally import Tally
from shiftaudit.runtime.arrays import Array, Floats, Ints, ratio
from shiftaudit.runtime.combinations import Cells


@dataclass(frozen=True, slots=True, kw_only=True)
class Spread:
    """For each group: an estimate's variance, and the effective numbers behind it."""

    variance: Floats
    rows: Floats
    #: Independent draws: clusters if there are any, otherwise rows.
    units: Floats
    clustered: bool

    @property
    def df(self) -> Floats:
        # Rounded so that one unit has no degree of freedom rather than 1e-16 of one.
        return np.maximum(np.round(self.units - 1, 6), 0)

    @property
    def unbiased_se(self) -> Floats:
        correction = ratio(self.df if self.clustered else self.units, self.df)
        return np.sqrt(self.variance * correction)

    def as_share(self, share: Floats, variance_of_one: Floats | None = None) -> Estimate:
        """Treat the estimate as a binomial share with as many trials as its variance implies."""
        of_one = share * (1 - share) if variance_of_one is None else variance_of_one
        implied = np.round(ratio(of_one, self.variance, np.inf), 6)
        # All right or all wrong hides how alike a cluster's rows are, so assume that they agree.
        known = (share > 0) & (share < 1) & (self.df > 0)
        trials = np.where(known, np.clip(implied, 1, self.rows), self.units)
        return binomial_estimate(share, trials, self.df if self.clustered else None)


@dataclass(frozen=True, slots=True)
class Sample:
    """A finished tally of `count` groups."""

    tally: Tally
    count: int

    def total(self, values: Array) -> Floats:
        """Add up the cells of each group."""
        return group_sums(self.tally.group, values, self.count)

    def spread(self, influence: Floats, squares: Floats, counted: Array | float = 1.0) -> Spread:
        """From each cell's Σ w·u and Σ (w·u)², where u is a row's influence on the estimate.

        `counted` marks the cells that the metric is an average over.
        """
        tally = self.tally
        weight = tally.weight * counted
        rows = effective_count(self.total(weight), self.total(tally.square_weight * counted))
        if tally.cluster is None:
            variance = np.maximum(self.total(squares), 0)
            return Spread(variance=variance, rows=rows, units=rows, clustered=False)
        variance, units = cluster_variance(
            Cells([tally.group, tally.cluster]), influence, weight, self.count
        )
        return Spread(variance=variance, rows=rows, units=units, clustered=True)

    def spread_of_cells(self, influence: Floats, counted: Array | float = 1.0) -> Spread:
        """Where all the rows of a cell have the same influence."""
        influence = np.nan_to_num(influence)
        squares = self.tally.square_weight * influence**2
        return self.spread(self.tally.weight * influence, squares, counted)


def group_sums(group: Ints, values: Array | None, count: int) -> Floats:
    return np.bincount(group, values, minlength=count).astype(float, copy=False)


def effective_count(weight: Floats, square_weight: Floats) -> Floats:
    """Kish's (Σw)² / Σw²."""
    return ratio(weight, square_weight, 0) * weight


def cluster_variance(
    clusters: Cells, influence: Floats, weight: Floats | None, count: int
) -> tuple[Floats, Floats]:
    """Each group's cluster-robust variance (CR2), and its effective number of clusters."""
    group, cluster_weight = clusters.keys[0], clusters.sum(weight)
    total = group_sums(group, cluster_weight, count)
    # A heavy cluster pulls the estimate to itself, which hides part of its deviation.
    unexplained = np.round(1 - ratio(cluster_weight, total[group], 0), 12)
    variance = group_sums(group, ratio(clusters.sum(influence) ** 2, unexplained, 0), count)
    return variance, effective_count(total, group_sums(group, cluster_weight**2, count))
