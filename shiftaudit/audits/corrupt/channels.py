"""A feature that is to be damaged, with what the training rows say of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shiftaudit.models.features import MISSING, Feature
from shiftaudit.models.preprocessing import is_constant
from shiftaudit.runtime.arrays import Array, Floats, ratio


@dataclass(frozen=True, slots=True, eq=False)
class Extent:
    """Of a number, or of each place in a list."""

    sd: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Channel:
    feature: Feature
    #: What stands in for a lost value.
    fill: Array
    #: A category has none.
    extent: Extent | None = None
    #: The sensor's specified noise.
    spec: float | None = None

    @classmethod
    def of(cls, feature: Feature, training: Feature, impute: str, spec: float | None) -> Self:
        if feature.kind == "category":
            counts = np.bincount(training.values[~training.missing], minlength=1)
            known = counts.any() and impute not in ("zero", "none")
            return cls(feature, np.array(counts.argmax() if known else MISSING, np.int32))
        values = training.values
        present = ~np.isnan(values)
        count = present.sum(axis=0)
        mean = ratio(values.sum(axis=0, where=present), count, 0)
        variance = ratio(np.square(values - mean).sum(axis=0, where=present), count, 0)
        extent = Extent(
            sd=np.where(is_constant(variance, mean, count), 0, np.sqrt(variance)),
            low=np.where(count, np.fmin.reduce(values), -np.inf),
            high=np.where(count, np.fmax.reduce(values), np.inf),
        )
        fill: Array = mean
        if impute == "median":
            fill = np.nanmedian(np.where(count, values, 0), axis=0)
        elif impute in ("zero", "none"):
            fill = np.array(0.0 if impute == "zero" else np.nan)
        return cls(feature, fill, extent, spec)

    @property
    def values(self) -> Array:
        return self.feature.values

    @property
    def sd(self) -> Floats:
        assert self.extent is not None
        return self.extent.sd

    @property
    def step(self) -> Floats | float:
        """What a strength of 1 comes to, for noise and offset."""
        return self.sd if self.spec is None else self.spec

    def replaced(self, rows: Array, others: Array) -> Array:
        """The values, with `others` in the marked rows."""
        return np.where(rows if self.values.ndim == 1 else rows[:, None], others, self.values)

    def clipped(self, damaged: Array) -> Array:
        """A value that lay outside the range before the damage may stay as far out as it was."""
        if self.extent is None:
            return damaged
        low, high = np.fmin(self.extent.low, self.values), np.fmax(self.extent.high, self.values)
        return np.asarray(np.clip(damaged, low, high))

    def pushed_outside(self, damaged: Array) -> list[int]:
        """Of copies x rows: how many values in each copy have left the range."""
        assert self.extent is not None
        low, high = self.extent.low, self.extent.high
        outside = (damaged < low) | (damaged > high)
        if outside.any():
            outside &= (self.values >= low) & (self.values <= high)
        return [int(np.count_nonzero(copy)) for copy in outside]
