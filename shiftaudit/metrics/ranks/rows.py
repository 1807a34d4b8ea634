"""What rank metrics must keep of each row, as they have no tally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.metrics.ranks.ordering import Contest
from shiftaudit.metrics.ranks.shelf import Column, Recoded, Shelf, narrowed
from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.predictions import Predictions

#: Rows that are sorted at a time.
_PART_ROWS = 2**18


@dataclass(frozen=True, slots=True, kw_only=True)
class RankedRows:
    #: The positive class's score, or one for each of several classes.
    scores: Sequence[Column]
    truth: Column
    group: Column
    weight: Column | None
    cluster: Column | None

    @classmethod
    def parts(cls, rows: Predictions, group: Ints) -> list[Self]:
        score, truth, group = rows.need("score"), narrowed(rows.truth), narrowed(group)
        spans = (slice(at, at + _PART_ROWS) for at in range(0, len(rows) or 1, _PART_ROWS))
        return [
            cls(
                scores=list(np.atleast_2d(score[span].T)),
                truth=truth[span],
                group=group[span],
                weight=None if rows.weight is None else rows.weight[span],
                cluster=None if rows.cluster is None else rows.cluster[span],
            )
            for span in spans
        ]

    def __len__(self) -> int:
        return len(self.truth)

    def renumbered(self, groups: Ints, clusters: Ints | None) -> Self:
        cluster = self.cluster
        if cluster is not None and clusters is not None:
            cluster = Recoded(cluster, clusters)
        return replace(self, group=Recoded(self.group, groups), cluster=cluster)

    def shelved(self, shelf: Shelf, like: Self | None) -> Self:
        """`like` is the same rows in other groups, if they are on the shelf already."""
        if like is not None:
            return replace(like, group=shelf.put(self.group))
        return type(self)(
            scores=list(map(shelf.put, self.scores)),
            truth=shelf.put(self.truth),
            group=shelf.put(self.group),
            weight=None if self.weight is None else shelf.put(self.weight),
            cluster=None if self.cluster is None else shelf.put(self.cluster),
        )

    def contest(self, code: int, groups: Sequence[Column | None]) -> Contest:
        """One class against the rest; a binary task is one such contest already."""
        classes = len(self.scores)
        positive = self.truth if classes == 1 else Recoded(self.truth, np.arange(classes) == code)
        return Contest(self.scores[code], positive, self.weight, groups)
