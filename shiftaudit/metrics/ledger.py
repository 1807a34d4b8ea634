"""All that some metrics need to know of some grouped rows, in a form that adds across chunks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.metrics.catalogue import Metric, Ranked, Tallied
from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.ordering import RankedRows
from shiftaudit.metrics.ranking import Ranking
from shiftaudit.metrics.sampling import Sample, group_sums
from shiftaudit.metrics.tally import Tally, Terms
from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.predictions import Predictions


def _rows_alone(rows: Predictions) -> Terms:
    return Terms()


@dataclass(frozen=True, slots=True)
class Ledger:
    """Never without a tally, since any one of them counts the rows."""

    tallies: Mapping[Callable[[Predictions], Terms], Tally]
    ranked: Sequence[RankedRows]

    @classmethod
    def of(cls, rows: Predictions, group: Ints, metrics: Sequence[Metric]) -> Self:
        methods = [metric.method for metric in metrics]
        wanted = dict.fromkeys(method.terms for method in methods if isinstance(method, Tallied))
        tallies = {
            terms: Tally.of(terms(rows), group, rows.cluster, rows.weight)
            for terms in wanted or [_rows_alone]
        }
        if not any(isinstance(method, Ranked) for method in methods):
            return cls(tallies, [])
        kept = RankedRows(
            score=rows.need("score"),
            truth=_narrowed(rows.truth),
            group=_narrowed(group),
            weight=rows.weight,
            cluster=rows.cluster,
        )
        return cls(tallies, [kept])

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

        narrow = _narrowed(groups)
        unchanged = np.array_equal(groups, np.arange(len(groups)))

        def regrouped(group: Ints) -> Ints:
            if not narrow.any():
                return np.broadcast_to(np.uint8(0), group.shape)
            return group if unchanged else narrow.take(group)

        tallies = {
            terms: replace(tally, group=groups[tally.group], cluster=moved(tally.cluster))
            for terms, tally in self.tallies.items()
        }
        ranked = [
            replace(part, group=regrouped(part.group), cluster=moved(part.cluster))
            for part in self.ranked
        ]
        return type(self)(tallies, ranked)

    def sizes(self, count: int) -> Ints:
        """The number of rows in each group."""
        tally = next(iter(self.tallies.values()))
        return group_sums(tally.group, tally.rows, count).astype(np.int64)

    def estimates(self, count: int, metrics: Sequence[Metric]) -> dict[str, Estimate]:
        ranking, estimates = None, {}
        with_precision = any(
            isinstance(metric.method, Ranked) and metric.method.with_precision for metric in metrics
        )
        for metric in metrics:
            method = metric.method
            if isinstance(method, Tallied):
                estimates[metric.name] = method.estimate(Sample(self.tallies[method.terms], count))
            else:
                ranking = ranking or Ranking(self.ranked, count, with_precision=with_precision)
                estimates[metric.name] = method.estimate(ranking)
        return estimates


def _narrowed(codes: Ints) -> Ints:
    return codes.astype(np.min_scalar_type(int(codes.max(initial=0))), copy=False)
