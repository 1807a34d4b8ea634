"""How much an estimate varies when rows, or whole clusters of rows, are drawn afresh."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from operator import add

import numpy as np

from shiftaudit.metrics.estimate import Estimate, Influence, binomial_estimate
from shiftaudit.metrics.piles import Totals
from shiftaudit.metrics.tally import Powers, Tally
from shiftaudit.runtime.arrays import Array, Floats, Ints, ratio


@dataclass(frozen=True, slots=True, kw_only=True)
class Spread:
    """For each group: an estimate's variance, and the effective numbers behind it."""

    variance: Floats
    rows: Floats
    #: Independent draws: clusters if there are any, otherwise rows.
    units: Floats
    clustered: bool
    influence: Influence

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
        known = (np.minimum(share, 1 - share) > 1e-14) & (self.df > 0)
        trials = np.where(known, np.clip(implied, 1, self.rows), self.units)
        found = binomial_estimate(share, trials, self.df if self.clustered else None)
        return replace(found, influence=self.influence)


@dataclass(frozen=True, slots=True)
class Sample:
    """A finished tally of `count` groups."""

    tally: Tally
    count: int

    def total(self, values: Array) -> Floats:
        """Add up the cells of each group."""
        starts, totals = self.tally.group_starts, np.zeros(self.count)
        totals[self.tally.group[starts]] = np.add.reduceat(values, starts, dtype=float)
        return totals

    def spread(self, terms: Mapping[Powers, Floats], counted: Array | float = 1.0) -> Spread:
        """From the parts of an `Influence`, about this tally's centres."""
        tally = self.tally
        weight = tally.weight * counted
        rows = effective_count(self.total(weight), self.total(tally.square_weight * counted))
        sums = np.zeros(len(tally.group))
        if tally.cluster is None:
            for (first, a), (second, b) in product(terms.items(), repeat=2):
                sums += a * b * tally.square_sums[tuple(map(add, first, second))]
            variance, units = np.maximum(self.total(sums), 0), rows
        else:
            for powers, factor in terms.items():
                sums += factor * tally.sums[powers]
            cluster, group = tally.clusters
            clusters = Totals([group], [group_sums(cluster, x, len(group)) for x in (sums, weight)])
            variance, units = cluster_variance(clusters, self.count)
        return Spread(
            variance=variance,
            rows=rows,
            units=units,
            clustered=tally.cluster is not None,
            influence=Influence(terms, tally.centres, counted),
        )

    def spread_of_cells(self, influence: Floats, counted: Array | float = 1.0) -> Spread:
        """Where all the rows of a cell have the same influence."""
        return self.spread({(): np.nan_to_num(influence)}, counted)


def group_sums(group: Ints, values: Array | None, count: int) -> Floats:
    return np.bincount(group, values, minlength=count).astype(float, copy=False)


def effective_count(weight: Floats, square_weight: Floats) -> Floats:
    """Kish's (Σw)² / Σw²."""
    return ratio(weight, square_weight, 0) * weight


def cluster_variance(clusters: Totals, count: int) -> tuple[Floats, Floats]:
    """Each group's cluster-robust variance (CR2), and its effective number of clusters.

    `clusters` holds the influence and the weight in each group and cluster.
    """
    group, (influence, cluster_weight) = clusters.keys[0], clusters.sums
    total = group_sums(group, cluster_weight, count)
    # A heavy cluster pulls the estimate to itself, which hides part of its deviation.
    unexplained = np.round(1 - ratio(cluster_weight, total[group], 0), 12)
    variance = group_sums(group, ratio(influence**2, unexplained, 0), count)
    return variance, effective_count(total, group_sums(group, cluster_weight**2, count))
