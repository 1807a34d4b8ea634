"""The linear model for many folds of one table, at little more than the cost of one fit.

Whatever rows are held out, the matrix that `linear` would build is a linear map of one shared
matrix: the scaled numbers with 0 for missing, the one-hot levels, and a mark for each missing one.
The map comes from the training rows' medians, means and scales, and those from the table's sums
less the held-out rows'. Ridge subtracts Gram matrices in the same way. Logistic regression starts
from the fit on all rows, and runs to the training rows' own optimum.
"""

from dataclasses import replace

import numpy as np

from shiftaudit.models.base import Output, Target
from shiftaudit.models.features import Features
from shiftaudit.models.guides import MOST_FOR_HESSIAN, RoughGuide, exact_guide
from shiftaudit.models.lbfgs import Guide, minimise
from shiftaudit.models.log_loss import (
    hessian,
    linear_scores,
    loss_and_gradient,
    penalised,
    probabilities,
    row_blocks,
)
from shiftaudit.models.preprocessing import MOST_LEVELS, Preprocessor, scale_factor
from shiftaudit.models.solvers import logistic
from shiftaudit.runtime.arrays import Floats, Ints

#: A difference of sums that is a smaller share of them than this has lost too many digits.
CANCELLATION = 1e-5


def suits(features: Features) -> bool:
    """False where folds could differ in their levels, or a Gram matrix outgrows the table."""
    if any(len(column.levels) > MOST_LEVELS for column in features):
        return False
    return sum(len(c.levels) or c.values[0].size for c in features) <= features.rows


class SharedMatrix:
    def __init__(self, features: Features) -> None:
        preprocessor = Preprocessor.fit(features, standardise=False)
        self.numeric, self.width = len(preprocessor.mean), len(preprocessor.sources)
        #: The numeric columns that have missing values, and each one's known values in order.
        self.gappy = np.flatnonzero([np.isnan(own.min()) for own in features.numeric_columns()])
        self.known: list[Floats] = []
        self.matrix = preprocessor.transform(features, spare_columns=len(self.gappy))
        #: A number is held as `(number - origin) * unit`.
        self.origin, self.unit = np.zeros(self.numeric), np.ones(self.numeric)
        for at, values in enumerate(self.matrix.T[: self.numeric]):
            self.origin[at] = origin = _typical(values)
            values -= origin
            missing = np.isnan(values)
            values[missing] = 0
            self.unit[at] = scale_factor(values.var(), values.mean() + origin, len(values))
            values *= self.unit[at]
            if missing.any():
                self.matrix[:, self.width + len(self.known)] = missing
                self.known.append(np.sort(values[~missing]))
        self.sums, self.squares = self._moments(self.matrix)

    def take(self, rows: Ints) -> Floats:
        return self.matrix.T.take(rows, axis=1).T

    def _factor(self, mean: Floats, variance: Floats, rows: int) -> Floats:
        unit = self.unit
        return scale_factor(variance / unit**2, mean / unit + self.origin, rows) / unit

    def _moments(self, block: Floats) -> tuple[Floats, Floats]:
        numbers = block[:, : self.numeric]
        return numbers.sum(axis=0), np.einsum("ij,ij->j", numbers, numbers)

    def mapping(self, held: Floats) -> Floats | None:
        """From a fold's coefficients to the shared matrix's. None if rounding would spoil it."""
        rows = len(self.matrix) - len(held)
        held_sums, held_squares = self._moments(held)
        sums, squares = self.sums - held_sums, self.squares - held_squares
        medians = np.zeros(len(self.gappy))
        for mark, (at, known) in enumerate(zip(self.gappy, self.known, strict=True)):
            removed = np.sort(held[held[:, self.width + mark] == 0, at])
            if len(known) > len(removed):
                medians[mark] = _median_without(known, removed)
            elif len(known):
                return None
            filled = rows - len(known) + len(removed)
            sums[at] += filled * medians[mark]
            squares[at] += filled * medians[mark] ** 2
        mean = sums / rows
        variance = squares / rows - mean**2
        if (variance * rows < CANCELLATION * np.maximum(self.squares, squares)).any():
            return None
        factor = np.ones(self.width + 1)
        factor[: self.numeric] = self._factor(mean, variance, rows)
        mapping = np.zeros((self.matrix.shape[1] + 1, self.width + 1))
        mapping[: self.width] = np.diag(factor)[:-1]
        mapping[self.width + np.arange(len(medians)), self.gappy] = medians * factor[self.gappy]
        mapping[-1, : self.numeric] = -mean * factor[: self.numeric]
        mapping[-1, -1] = 1
        return mapping


class RidgeFolds:
    def __init__(self, features: Features, target: Target) -> None:
        self.shared = SharedMatrix(features)
        self.weights = target.weights_or_ones
        self.level = _typical(target.values)
        self.values = target.values - self.level
        self.gram = _gram(self.shared.matrix, self.values, self.weights)

    def __call__(self, held: Ints) -> Output | None:
        block = self.shared.take(held)
        mapping = self.shared.mapping(block)
        gram = self.gram - _gram(block, self.values[held], self.weights[held])
        lost = np.diag(gram) < CANCELLATION * np.diag(self.gram)
        # A level that only the fold has cancels too, but the penalty dwarfs what is left of it.
        if mapping is None or lost[: self.shared.numeric].any() or lost[-2:].any():
            return None
        penalty = np.diag(np.append(np.ones(self.shared.width), 0))
        half = _pulled(mapping, gram[:-1])
        coefficients = np.linalg.solve(_pulled(mapping, half[:, :-1].T) + penalty, half[:, -1:])
        return Output(linear_scores(block, mapping @ coefficients)[0] + self.level)


class LogisticFolds:
    def __init__(self, features: Features, target: Target) -> None:
        self.shared = SharedMatrix(features)
        self.weights = target.weights_or_ones
        self.classes = len(target.classes)
        self.seen = target.seen_classes()
        self.codes = target.codes_among(self.seen)
        self.class_rows = self._class_rows(slice(None))
        matrix, width = self.shared.matrix, self.shared.width
        fit = logistic(matrix[:, :width], self.codes, self.weights)
        #: The fit on all rows, for the shared matrix, and how the loss bends around it.
        self.full = np.insert(fit, [width] * len(self.shared.gappy), 0, axis=0)
        self.rough_guide: RoughGuide | None = None
        if fit.size > MOST_FOR_HESSIAN:
            self.rough_guide = RoughGuide.at(matrix[:, :width], fit, self.weights)
        else:
            self.gradient, self.hessian = self._derivatives(matrix, slice(None))

    def __call__(self, held: Ints) -> Output | None:
        block = self.shared.take(held)
        mapping = self.shared.mapping(block)
        if mapping is None or (self._class_rows(held) == self.class_rows).any():
            return None
        weights = self.weights.copy()
        weights[held] = 0

        def objective(coefficients: Floats) -> tuple[float, Floats]:
            shared = mapping @ coefficients
            loss, gradient = loss_and_gradient(self.shared.matrix, shared, self.codes, weights)
            return penalised(loss, mapping.T @ gradient, coefficients)

        found, converged = minimise(objective, *self._start_and_guide(held, block, mapping))
        if not converged:
            return None  # It would still carry something of the held-out labels.
        proba = probabilities(linear_scores(block, mapping @ found))
        return Output.of_classes(proba.T, self.seen, self.classes)

    def _class_rows(self, rows: Ints | slice) -> Floats:
        return np.bincount(self.codes[rows], self.weights[rows] > 0, len(self.seen)).astype(float)

    def _derivatives(self, block: Floats, rows: Ints | slice) -> tuple[Floats, Floats]:
        _, gradient = loss_and_gradient(block, self.full, self.codes[rows], self.weights[rows])
        return gradient, hessian(block, self.full, self.weights[rows])

    def _start_and_guide(self, held: Ints, block: Floats, mapping: Floats) -> tuple[Floats, Guide]:
        width, shift = self.shared.width, mapping[-1, :-1]
        slopes = self.full[:width] / np.diag(mapping)[:width, None]
        start = np.vstack([slopes, self.full[-1] - shift @ slopes])
        if rough := self.rough_guide:
            return start, replace(rough, centres=rough.centres + shift[:, None])
        # The table's derivatives less the fold's give a Newton step with no pass over the table.
        held_gradient, held_hessian = self._derivatives(block, held)
        second = self.hessian - held_hessian
        first = self.gradient - held_gradient + np.tensordot(second, mapping @ start - self.full)
        guide = exact_guide(np.einsum("ia,ikjl,jb->akbl", mapping, second, mapping, optimize=True))
        return start - guide(penalised(0, mapping.T @ first, start)[1]), guide


def _pulled(mapping: Floats, matrix: Floats) -> Floats:
    """`mapping.T @ matrix`, sparing the zeros: all but the last few rows are a diagonal."""
    width = mapping.shape[1] - 1
    pulled = mapping[width:].T @ matrix[width:]
    pulled[:width] += np.diag(mapping)[:width, None] * matrix[:width]
    return pulled


def _typical(values: Floats) -> float:
    """A value amid the others, to measure from, so that sums of squares keep their digits."""
    sample = np.sort(values[:: max(1, len(values) // 1000)])
    known = int((~np.isnan(sample)).sum())
    return float(sample[known // 2]) if known else 0.0


def _median_without(ordered: Floats, removed: Floats) -> float:
    """The median of `ordered` once the values in `removed`, also in order, are taken out."""
    left = len(ordered) - len(removed)
    kept_before = np.maximum.accumulate(np.searchsorted(ordered, removed) - np.arange(len(removed)))
    middle = np.array([(left - 1) // 2, left // 2])
    return float(ordered[middle + np.searchsorted(kept_before, middle, side="right")].mean())


def _gram(matrix: Floats, values: Floats, weights: Floats) -> Floats:
    """Weighted products of the matrix's columns, a column of ones, and the values."""
    gram = np.zeros((matrix.shape[1] + 2,) * 2)
    for rows in row_blocks(matrix):
        block = np.vstack([matrix[rows].T, np.ones_like(values[rows]), values[rows]])
        block *= np.sqrt(weights[rows])
        gram += block @ block.T
    return gram
