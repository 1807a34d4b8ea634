"""The small per-group sums that most metrics are functions of, and that add across chunks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import comb, prod
from typing import Self, TypeAlias

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints, ratio
from shiftaudit.runtime.combinations import Combinations

#: The exponent of each variable in a product of centred variables.
Powers: TypeAlias = tuple[int, ...]
Sums: TypeAlias = Mapping[Powers, Floats]


@dataclass(frozen=True, slots=True)
class Terms:
    """What a metric tallies of each row: integer labels to count by, and numbers to average."""

    labels: Sequence[Array] = ()
    variables: Sequence[Floats] = ()
    #: 1 for means; 2 where the metric needs variances and covariances.
    degree: int = 1


@dataclass(frozen=True, kw_only=True)
class Tally:
    """Sums for each cell: one combination of group, cluster and labels.

    They are sums of powers about each cell's own centre, as raw sums of squares lose every
    digit when the mean is large.
    """

    group: Ints
    cluster: Ints | None
    labels: Sequence[Ints]
    rows: Ints
    centres: Sequence[Floats]
    #: Weighted by w, up to the terms' degree: these give values.
    sums: Sums
    #: Weighted by w², up to twice that degree: these give standard errors.
    square_sums: Sums

    @classmethod
    def of(cls, terms: Terms, group: Ints, cluster: Ints | None, weight: Floats | None) -> Self:
        cells = Combinations([group, *([] if cluster is None else [cluster]), *terms.labels])
        total = cells.sum(weight)
        centres = [ratio(cells.sum(_times(weight, x)), total, 0) for x in terms.variables]
        centred = [x - c[cells.codes] for x, c in zip(terms.variables, centres, strict=True)]
        squared = None if weight is None else weight * weight
        sums, square_sums = {}, {}
        for powers, values in _monomials(centred, 2 * terms.degree):
            square_sums[powers] = cells.sum(_times(squared, values))
            if sum(powers) <= terms.degree:
                sums[powers] = (
                    square_sums[powers] if weight is None else cells.sum(_times(weight, values))
                )
        return cls._in(cells, cluster is not None, cells.rows, centres, sums, square_sums)

    @classmethod
    def _in(
        cls,
        cells: Combinations,
        clustered: bool,
        rows: Ints,
        centres: Sequence[Floats],
        sums: Sums,
        square_sums: Sums,
    ) -> Self:
        return cls(
            group=cells.keys[0],
            cluster=cells.keys[1] if clustered else None,
            labels=cells.keys[1 + clustered :],
            rows=rows,
            centres=centres,
            sums=sums,
            square_sums=square_sums,
        )

    @classmethod
    def merged(cls, tallies: Sequence[Self]) -> Self:
        """One tally of all their rows, in which no cell occurs twice."""
        first = tallies[0]
        keys = [np.concatenate(key) for key in zip(*(t._keys for t in tallies), strict=True)]
        cells = Combinations(keys)
        stacked = replace(
            first,
            centres=[np.concatenate(c) for c in zip(*(t.centres for t in tallies), strict=True)],
            sums=_stack([tally.sums for tally in tallies]),
            square_sums=_stack([tally.square_sums for tally in tallies]),
        )
        total = cells.sum(stacked.weight)
        centres = [ratio(cells.sum(part), total, 0) for part in stacked.totals()]
        moved = stacked.about([centre[cells.codes] for centre in centres])
        return cls._in(
            cells,
            first.cluster is not None,
            cells.sum(np.concatenate([t.rows for t in tallies]).astype(float)).astype(np.int64),
            centres,
            {powers: cells.sum(values) for powers, values in moved.sums.items()},
            {powers: cells.sum(values) for powers, values in moved.square_sums.items()},
        )

    @property
    def _keys(self) -> list[Ints]:
        return [self.group, *([] if self.cluster is None else [self.cluster]), *self.labels]

    @property
    def weight(self) -> Floats:
        return self.sums[(0,) * len(self.centres)]

    @property
    def square_weight(self) -> Floats:
        return self.square_sums[(0,) * len(self.centres)]

    @cached_property
    def group_starts(self) -> Ints:
        """The first cell of each group that has any. Cells are in order of group and cluster."""
        return np.flatnonzero(np.diff(self.group, prepend=-1))

    @property
    def clusters(self) -> tuple[Ints, Ints]:
        """Each cell's number among the clusters of all the groups, and the group of each."""
        assert self.cluster is not None
        begins = np.diff(self.cluster, prepend=-1) != 0
        begins[self.group_starts] = True
        return np.cumsum(begins) - 1, self.group[begins]

    def linear(self, variable: int) -> Powers:
        return tuple(int(index == variable) for index in range(len(self.centres)))

    def totals(self) -> list[Floats]:
        """Σ w·x in each cell, for each variable."""
        return [
            self.weight * centre + self.sums[self.linear(variable)]
            for variable, centre in enumerate(self.centres)
        ]

    def about(self, centres: Sequence[Floats]) -> Self:
        """The same sums, taken about other centres."""
        return replace(
            self.shifted([new - old for new, old in zip(centres, self.centres, strict=True)]),
            centres=centres,
        )

    def shifted(self, steps: Sequence[Floats]) -> Self:
        return replace(
            self,
            centres=[centre + step for centre, step in zip(self.centres, steps, strict=True)],
            sums=_shift(self.sums, steps),
            square_sums=_shift(self.square_sums, steps),
        )


def _times(first: Floats | None, second: Floats | None) -> Floats | None:
    if first is None or second is None:
        return second if first is None else first
    return first * second


def _monomials(variables: Sequence[Floats], degree: int) -> Iterator[tuple[Powers, Floats | None]]:
    """Every product of the variables up to `degree`, each from one multiplication."""
    if not variables:
        yield (), None
        return
    for powers, values in _monomials(variables[1:], degree):
        yield (0, *powers), values
        for exponent in range(1, degree - sum(powers) + 1):
            values = _times(values, variables[0])
            yield (exponent, *powers), values


def _stack(parts: Sequence[Sums]) -> Sums:
    return {powers: np.concatenate([part[powers] for part in parts]) for powers in parts[0]}


def _shift(sums: Sums, steps: Sequence[Floats]) -> Sums:
    """Σ Π (x − step)^p from Σ Π x^q, by the binomial theorem."""
    shifted = {}
    for powers, own in sums.items():
        total = own
        for lower in product(*(range(power + 1) for power in powers)):
            if lower != powers:
                term = sums[lower] * prod(map(comb, powers, lower))
                for step, times in zip(steps, np.subtract(powers, lower), strict=True):
                    for _ in range(times):
                        term *= -step
                total = total + term
        shifted[powers] = total
    return shifted
