"""All that some metrics need to know of some grouped rows, in a form that adds across chunks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.metrics.catalogue import Metric, Ranked, Tallied
from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.ranks.placements import Statistic, Wanted
from shiftaudit.metrics.ranks.ranking import Ranking, rank
from shiftaudit.metrics.ranks.rows import RankedRows
from shiftaudit.metrics.ranks.shelf import narrowed
from shiftaudit.metrics.sampling import Sample, group_sums
from shiftaudit.metrics.tally import Tally, Terms
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.parallel import Workers
from shiftaudit.tables.predictions import Predictions


def _rows_alone(rows: Predictions) -> Terms:
    return Terms()


@dataclass(frozen=True, slots=True)
class Ledger:
    """Never without a tally, since any one of them counts the rows."""

    tallies: Mapping[Callable[[Predictions], Terms], Tally]
    ranked: Sequence[RankedRows]
    #: What was made of those rows, if they were ranked along with other ledgers' rows.
    ranking: Ranking | None = None

    @classmethod
    def of(cls, rows: Predictions, group: Ints, metrics: Sequence[Metric]) -> Self:
        methods = [metric.method for metric in metrics]
        wanted = dict.fromkeys(method.terms for method in methods if isinstance(method, Tallied))
        tallies = {
            terms: Tally.of(terms(rows), group, rows.cluster, rows.weight)
            for terms in wanted or [_rows_alone]
        }
        return cls(tallies, RankedRows.parts(rows, group) if _statistics(metrics) else [])

    @classmethod
    def merged(cls, ledgers: Sequence[Self]) -> Self:
        tallies = {
            terms: Tally.merged([ledger.tallies[terms] for ledger in ledgers])
            for terms in ledgers[0].tallies
        }
        return cls(tallies, [part for ledger in ledgers for part in ledger.ranked])

    @property
    def cells(self) -> int:
        return max(len(tally.group) for tally in self.tallies.values())

    def renumbered(self, groups: Ints, clusters: Ints | None = None) -> Self:
        """With group `g` now `groups[g]`, and likewise clusters. Merge it before estimating."""

        def moved(cluster: Ints | None) -> Ints | None:
            return cluster if cluster is None or clusters is None else clusters[cluster]

        tallies = {
            terms: replace(tally, group=groups[tally.group], cluster=moved(tally.cluster))
            for terms, tally in self.tallies.items()
        }
        narrow = narrowed(groups)
        return type(self)(tallies, [part.renumbered(narrow, clusters) for part in self.ranked])

    def sizes(self, count: int) -> Ints:
        """The number of rows in each group."""
        tally = next(iter(self.tallies.values()))
        return group_sums(tally.group, tally.rows, count).astype(np.int64)

    def ranking_of(self, count: int, metrics: Sequence[Metric], *, paired: bool = False) -> Ranking:
        """A ranking that is to be `paired` with another keeps each row's influence."""
        if self.ranking:
            return self.ranking
        wanted = wanted_for(metrics, metrics if paired else ())
        return rank([(self.ranked, count)], wanted, Workers(1))[0]

    def estimates(self, count: int, metrics: Sequence[Metric]) -> dict[str, Estimate]:
        ranking, estimates = None, {}
        for metric in metrics:
            method = metric.method
            if isinstance(method, Tallied):
                estimates[metric.name] = method.estimate(Sample(self.tallies[method.terms], count))
            else:
                ranking = ranking or self.ranking_of(count, metrics)
                estimates[metric.name] = ranking.estimate(method.statistic)
        return estimates


def wanted_for(metrics: Sequence[Metric], paired: Sequence[Metric]) -> Wanted:
    return Wanted(_statistics(metrics), _statistics(paired))


def _statistics(metrics: Iterable[Metric]) -> set[Statistic]:
    return {metric.method.statistic for metric in metrics if isinstance(metric.method, Ranked)}
