"""The linear model for many folds of one table, at little more than the cost of one fit.

Whatever rows are held out, the matrix that `linear` would build is a linear map of one shared
matrix: the numbers with 0 for missing, the one-hot levels, and a mark for each missing number.
The map comes from the training rows' medians, means and scales, and those from the table's sums
less the held-out rows'. Ridge subtracts Gram matrices in the same way. Logistic regression starts
from the fit on all rows, and runs to the training rows' own optimum.
"""

from dataclasses import dataclass

import numpy as np

from shiftaudit.models import solvers
from shiftaudit.models.base import Output, Target
from shiftaudit.models.features import Features
from shiftaudit.models.preprocessing import MOST_LEVELS, Preprocessor, scale_factor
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
        matrix = preprocessor.transform(features)
        self.numeric, self.width = len(preprocessor.mean), matrix.shape[1]
        numbers = matrix[:, : self.numeric]
        missing = np.isnan(numbers)
        #: The numeric columns that have missing values, and each one's known values in order.
        self.gappy = np.flatnonzero(missing.any(axis=0))
        self.origin = np.array([_typical(column) for column in numbers.T])
        numbers -= self.origin
        self.known = [np.sort(numbers[~missing[:, at], at]) for at in self.gappy]
        if len(self.gappy):
            numbers[missing] = 0
            matrix = np.concatenate([matrix.T, missing.T[self.gappy]]).T
        self.matrix = matrix
        self.sums, self.squares = self._moments(matrix)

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
        factor[: self.numeric] = scale_factor(variance, mean + self.origin, rows)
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
        block = self.shared.matrix[held]
        mapping = self.shared.mapping(block)
        gram = self.gram - _gram(block, self.values[held], self.weights[held])
        lost = np.diag(gram) < CANCELLATION * np.diag(self.gram)
        # A level that only the fold has cancels too, but the penalty dwarfs what is left of it.
        if mapping is None or lost[: self.shared.numeric].any() or lost[-2:].any():
            return None
        penalty = np.diag(np.append(np.ones(self.shared.width), 0))
        half = _pulled(mapping, gram[:-1])
        coefficients = np.linalg.solve(_pulled(mapping, half[:, :-1].T) + penalty, half[:, -1:])
        return Output(solvers.linear_scores(block, mapping @ coefficients)[0] + self.level)


@dataclass(frozen=True, slots=True, eq=False)
class _FullFit:
    #: For the shared matrix.
    coefficients: Floats
    hessian: Floats | None
    rough_guide: Floats


class LogisticFolds:
    def __init__(self, features: Features, target: Target) -> None:
        self.shared = SharedMatrix(features)
        self.weights = target.weights_or_ones
        self.classes = len(target.classes)
        self.seen = target.seen_classes()
        self.codes = target.codes_among(self.seen)
        self.full = self._fit_on_all()

    def _fit_on_all(self) -> _FullFit | None:
        matrix = self.shared.matrix
        mapping = self.shared.mapping(matrix[:0])
        if mapping is None:
            return None
        design = solvers.linear_scores(matrix, mapping[:, :-1]).T
        fit = solvers.logistic(design, self.codes, self.weights)
        coefficients = mapping @ fit
        small = fit.size <= solvers.MOST_FOR_HESSIAN
        return _FullFit(
            coefficients,
            solvers.hessian(matrix, coefficients, self.weights) if small else None,
            solvers.rough_guide(design, self.weights, len(self.seen)),
        )

    def __call__(self, held: Ints) -> Output | None:
        matrix, full = self.shared.matrix, self.full
        block = matrix[held]
        mapping = self.shared.mapping(block)
        weights = self.weights.copy()
        weights[held] = 0
        if full is None or mapping is None or not np.bincount(self.codes, weights).all():
            return None

        def objective(coefficients: Floats) -> tuple[float, Floats]:
            shared = mapping @ coefficients
            loss, gradient = solvers.loss_and_gradient(matrix, shared, self.codes, weights)
            return solvers.penalised(loss, mapping.T @ gradient, coefficients)

        guide = full.rough_guide
        if full.hessian is not None:
            rest = full.hessian - solvers.hessian(block, full.coefficients, self.weights[held])
            mapped = np.einsum("ia,ikjl,jb->akbl", mapping, rest, mapping, optimize=True)
            guide = solvers.hessian_guide(mapped)
        slopes = (
            full.coefficients[: self.shared.width] / np.diag(mapping)[: self.shared.width, None]
        )
        start = np.vstack([slopes, full.coefficients[-1] - mapping[-1, :-1] @ slopes])
        found, converged = solvers.minimise(objective, start, guide, solvers.MOST_STEPS)
        if not converged:
            return None  # It would still carry something of the held-out labels.
        proba = solvers.probabilities(solvers.linear_scores(block, mapping @ found))
        return Output.of_classes(proba.T, self.seen, self.classes)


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
    for start in range(0, len(matrix), solvers.BLOCK_ROWS):
        rows = slice(start, start + solvers.BLOCK_ROWS)
        block = np.vstack([matrix[rows].T, np.ones_like(values[rows]), values[rows]])
        block *= np.sqrt(weights[rows])
        gram += block @ block.T
    return gram
