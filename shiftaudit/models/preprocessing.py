"""Features as a numeric matrix: median imputation, scaling and one-hot categories."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from shiftaudit.models.features import MISSING, Feature, Features
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.phrases import listing

#: A category keeps its most frequent levels, so that the matrix fits in memory.
MOST_LEVELS = 500


@dataclass(frozen=True, slots=True, eq=False)
class OneHot:
    """The levels seen in training. Missing is one if it was seen; any other level is all zeros."""

    levels: tuple[str, ...]
    has_missing: bool

    @classmethod
    def fit(cls, column: Feature) -> "OneHot":
        counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)
        frequent = np.sort(np.argsort(-counts[1:], kind="stable")[:MOST_LEVELS])
        return cls(tuple(column.levels[i] for i in frequent if counts[i + 1]), bool(counts[0]))

    @property
    def width(self) -> int:
        return len(self.levels) + self.has_missing

    def places(self, column: Feature) -> Ints:
        """Each row's column in the encoding; `width` or more where it has none."""
        codes = column.codes_in(self.levels, unknown=self.width)
        return np.where(codes == MISSING, len(self.levels), codes)


@dataclass(frozen=True, slots=True, eq=False)
class Preprocessor:
    """What was learnt from the training rows. Numbers come first in the matrix, then categories."""

    #: The feature that each column of the matrix comes from.
    sources: tuple[str, ...]
    one_hots: dict[str, OneHot]
    #: Each number becomes `(number or median - mean) * factor`.
    median: Floats
    mean: Floats
    factor: Floats
    standardises: bool

    @classmethod
    def fit(
        cls, features: Features, rows: Ints | slice = slice(None), *, standardise: bool = True
    ) -> "Preprocessor":
        """Without `standardise`, numbers pass through untouched, missing ones too."""
        one_hots = {c.name: OneHot.fit(c.take(rows)) for c in features if c.kind == "category"}
        numeric = [
            (column.name, values)
            for column in features
            if column.kind != "category"
            for values in np.atleast_2d(column.values.T)
        ]
        sources = [name for name, _ in numeric]
        sources += [name for name, one_hot in one_hots.items() for _ in range(one_hot.width)]
        moments = [_moments(own[rows]) if standardise else (np.nan, 0, 1) for _, own in numeric]
        median, mean, factor = np.array(moments, dtype=float).reshape(-1, 3).T
        return cls(tuple(sources), one_hots, median, mean, factor, standardise)

    def transform(
        self, features: Features, dtype: DTypeLike = np.float64, spare_columns: int = 0
    ) -> Floats:
        """A new column-major matrix. Levels are matched by name, so any table's features do."""
        matrix = np.zeros((len(self.sources) + spare_columns, features.rows), dtype=dtype)
        at = 0
        for column in features.select(list(dict.fromkeys(self.sources))):
            if column.name in self.one_hots:
                one_hot = self.one_hots[column.name]
                places = one_hot.places(column)
                rows = np.flatnonzero(places < one_hot.width)
                matrix[at + places[rows], rows] = 1
                at += one_hot.width
                continue
            for values in np.atleast_2d(column.values.T):
                matrix[at] = self._standardised(values, at) if self.standardises else values
                at += 1
        return matrix.T

    def _standardised(self, values: Floats, at: int) -> Floats:
        centred: Floats = values - self.mean[at]
        centred[np.isnan(centred)] = self.median[at] - self.mean[at]
        centred *= self.factor[at]
        return centred


def level_notes(features: Features) -> list[str]:
    many = [column.name for column in features if len(column.levels) > MOST_LEVELS]
    note = f"One-hot encoding keeps the {MOST_LEVELS} most frequent values of {listing(many)}."
    return [note] if many else []


def is_constant(variance: Floats, mean: Floats, rows: Ints | int) -> Bools:
    """Whether the variance is no more than the rounding error of the mean."""
    return np.asarray(variance <= (rows * mean * np.finfo(float).eps) ** 2)


def scale_factor(variance: Floats, mean: Floats, rows: Ints | int) -> Floats:
    """One over the standard deviation, or 1 for a constant."""
    return 1 / np.sqrt(np.where(is_constant(variance, mean, rows), 1, variance))


def _moments(values: Floats) -> tuple[float, float, float]:
    missing = np.isnan(values)
    if missing.all():
        return 0, 0, 0
    median = _median(values[~missing])
    filled = np.where(missing, median, values)
    mean = filled.mean()
    return median, float(mean), float(scale_factor(filled.var(), mean, len(filled)))


def _median(values: Floats) -> float:
    """Reorders `values`. Several times as fast as NumPy's, which partitions at three places."""
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] + values[: len(values) - middle].max()) / 2
