"""Inverses of the penalised log loss's Hessian, exact or rough, to guide the search."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shiftaudit.models.lbfgs import Guide
from shiftaudit.models.log_loss import linear_scores, probabilities, row_blocks
from shiftaudit.runtime.arrays import Floats, ratio

#: Beyond this many coefficients, a Hessian costs more than the steps that it saves.
MOST_FOR_HESSIAN = 600
MOST_FOR_COVARIANCE = 2500
#: Added to an intercept's curvature, which is nothing once its class is fitted perfectly.
LEAST_CURVATURE = 0.01


def exact_guide(hessian: Floats) -> Guide:
    size = hessian.shape[0] * hessian.shape[1]
    # Penalising the intercepts too only shortens steps, and makes the matrix invertible.
    inverse = np.linalg.inv(hessian.reshape(size, size) + np.eye(size))
    return lambda gradient: (inverse @ gradient.ravel()).reshape(gradient.shape)


@dataclass(frozen=True, slots=True, eq=False)
class RoughGuide:
    """Each class is curved by the rows that are in doubt about it, and by no other class.

    Those rows have their own total and centre in each class, but one covariance serves all, so
    the cost grows only in step with the number of classes.
    """

    totals: Floats
    #: Columns x outputs.
    centres: Floats
    #: The covariance's eigenvalues and eigenvectors. Without the vectors it is a diagonal.
    variances: Floats
    axes: Floats | None

    @classmethod
    def at(cls, matrix: Floats, coefficients: Floats, weights: Floats) -> Self:
        width, outputs = matrix.shape[1], coefficients.shape[1]
        totals, sums = np.zeros(outputs), np.zeros((outputs, width))
        by_row = np.empty(len(matrix))
        for rows in row_blocks(matrix, outputs):
            doubt = probabilities(linear_scores(matrix[rows], coefficients))[-outputs:]
            doubt *= (1 - doubt) * weights[rows]
            totals += doubt.sum(axis=1)
            sums += doubt @ matrix[rows]
            by_row[rows] = doubt.sum(axis=0)
        centres, axes = ratio(sums.T, totals, 0), None
        if width > min(len(matrix), MOST_FOR_COVARIANCE):
            squares = np.einsum("ij,ij,i->j", matrix, matrix, by_row) - centres**2 @ totals
        else:
            scatter = -centres @ sums
            for rows in row_blocks(matrix):
                scaled = matrix[rows].T * np.sqrt(by_row[rows])
                scatter += scaled @ scaled.T
            squares, axes = np.linalg.eigh(scatter)
        return cls(totals, centres, ratio(squares.clip(min=0), totals.sum(), 0), axes)

    def __call__(self, gradient: Floats) -> Floats:
        gradient = _relative(gradient)
        slopes = gradient[:-1] - self.centres * gradient[-1]
        curvatures = np.outer(self.variances, self.totals) + 1
        if self.axes is None:
            slopes /= curvatures
        else:
            slopes = self.axes @ (self.axes.T @ slopes / curvatures)
        levels = gradient[-1] / (self.totals + LEAST_CURVATURE)
        return _relative(np.vstack([slopes, levels - (self.centres * slopes).sum(axis=0)]))


def _relative(coefficients: Floats) -> Floats:
    """Less what all the classes share, which changes no probability."""
    if coefficients.shape[1] == 1:
        return coefficients
    return np.asarray(coefficients - coefficients.mean(axis=1, keepdims=True))
