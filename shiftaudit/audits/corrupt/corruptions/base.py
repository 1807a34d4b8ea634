"""What a corruption is: a way to draw damage once, and then to apply it at any strength."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.results.corrupt import Unit
from shiftaudit.runtime.arrays import Array, Floats, Ints

#: From a strength to new values for each of a sensor's channels.
Damage: TypeAlias = Callable[[float], Sequence[Array]]

#: The usual strengths of a corruption that counts in multiples of a sensor's noise.
MULTIPLES = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0)


@dataclass(frozen=True, slots=True, eq=False)
class Timeline:
    """The rows by cluster and then by time."""

    order: Ints
    #: For each place in that order, the place at which its cluster begins.
    starts: Ints

    @classmethod
    def of(cls, times: Floats, clusters: Ints | None) -> Self:
        clusters = np.zeros(len(times), np.int8) if clusters is None else clusters
        order = np.lexsort((times, clusters))
        return cls(order, np.searchsorted(clusters[order], clusters[order]))


@dataclass(frozen=True, slots=True)
class Conditions:
    spike_size: float
    clip: bool
    #: Given where a lost value is replaced by the last one.
    timeline: Timeline | None


def is_numeric(channel: Channel) -> bool:
    return channel.extent is not None


@dataclass(frozen=True, slots=True, kw_only=True)
class Corruption:
    name: str
    #: Makes every random choice, so that all the strengths share them.
    draw: Callable[[Sequence[Channel], np.random.Generator, Conditions], Damage]
    strengths: tuple[float, ...]
    #: `sd` gives way to a sensor's specified noise.
    unit: Unit
    suits: Callable[[Channel], bool] = is_numeric
    #: A systematic error draws nothing, and is tried in both directions.
    systematic: bool = False

    def allows(self, strength: float) -> bool:
        return self.systematic or (strength >= 0 and (self.unit != "share" or strength <= 1))
