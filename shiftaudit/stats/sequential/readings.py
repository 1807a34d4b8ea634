"""What monitors take in and give back: one row for each batch, one column for each stream."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.runtime.arrays import Bools, Floats, Ints, ratio


@dataclass(frozen=True, slots=True, kw_only=True)
class Readings:
    """A statistic of each batch, such as a mean score or a share."""

    #: NaN where a batch says nothing of a stream.
    value: Floats
    rows: Floats
    #: Sampling variance times rows. NaN where a batch cannot tell.
    row_variance: Floats
    #: For each stream, the most that one row can move the value, times rows.
    step: Floats
    #: For each stream, whether a fall matters as well as a rise.
    two_sided: Bools

    @property
    def sides(self) -> int:
        return len(self.step) + int(self.two_sided.sum())

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """The streams of all the parts, which cover the same batches."""
        return cls(
            **{name: np.hstack([getattr(part, name) for part in parts]) for name in cls.__slots__}
        )

    def then(self, later: Self) -> Self:
        """The same streams, with later batches added."""
        return replace(
            self,
            value=np.vstack([self.value, later.value]),
            rows=np.vstack([self.rows, later.rows]),
            row_variance=np.vstack([self.row_variance, later.row_variance]),
        )

    def only(self, streams: slice) -> Self:
        return type(self)(**{name: getattr(self, name)[..., streams] for name in self.__slots__})

    def take(self, batches: slice | Ints) -> Self:
        return replace(
            self,
            value=self.value[batches],
            rows=self.rows[batches],
            row_variance=self.row_variance[batches],
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Alarms:
    """What a monitor made of each batch."""

    #: Evidence as a share of what an alarm needs. NaN where a stream could not be judged.
    level: Floats
    #: The batch at which the evidence began to build.
    start: Ints

    @property
    def raised(self) -> Bools:
        return self.level >= 1

    @property
    def first(self) -> int | None:
        """The first batch with an alarm on any stream."""
        batches = np.flatnonzero(self.raised.any(axis=1))
        return int(batches[0]) if len(batches) else None


def pooled(values: Floats, rows: Floats) -> Floats:
    """Each stream's mean over the batches that have a value, weighted by their rows."""
    known = np.isfinite(values)
    return ratio((np.where(known, values, 0) * rows).sum(axis=0), (known * rows).sum(axis=0))
