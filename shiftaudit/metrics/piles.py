"""Adding up sums that arrive chunk by chunk, each for the cells that its chunk has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.combinations import Combinations


class _Mergeable(Protocol):
    @property
    def cells(self) -> int: ...

    @classmethod
    def merged(cls, parts: Sequence[Self], /) -> Self: ...


Part = TypeVar("Part", bound=_Mergeable)


class Pile(list[Part]):
    def add(self, part: Part) -> None:
        self.append(part)
        # Merging only when the backlog has outgrown the total keeps the work linear.
        if sum(each.cells for each in self[1:]) > max(2 * self[0].cells, 50_000):
            self[:] = [part.merged(self)]


@dataclass(frozen=True, slots=True)
class Totals:
    """Distinct combinations of keys, and plain sums for each."""

    keys: Sequence[Ints]
    sums: Sequence[Floats]

    @classmethod
    def of(cls, keys: Sequence[Ints], values: Sequence[Floats | None]) -> Self:
        """`None` stands for ones."""
        cells = Combinations(keys)
        return cls(cells.keys, list(map(cells.sum, values)))

    @classmethod
    def merged(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        keys, sums = zip(*((part.keys, part.sums) for part in parts), strict=True)
        return cls.of(*(list(map(np.concatenate, zip(*x, strict=True))) for x in (keys, sums)))

    @property
    def cells(self) -> int:
        return len(self.keys[0])
