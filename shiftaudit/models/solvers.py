"""Ridge and logistic regression with scikit-learn's default penalty, in NumPy."""

import numpy as np

from shiftaudit.models.guides import MOST_FOR_HESSIAN, RoughGuide, exact_guide
from shiftaudit.models.lbfgs import MOST_STEPS, minimise
from shiftaudit.models.log_loss import hessian, loss_and_gradient, penalised
from shiftaudit.runtime.arrays import Floats, Ints

STEPS_PER_GUIDE = 8


def ridge(matrix: Floats, values: Floats, weights: Floats) -> Floats:
    """Overwrites `matrix`."""
    centre, level = weights @ matrix / weights.sum(), np.average(values, weights=weights)
    root = np.sqrt(weights)
    matrix -= centre
    matrix *= root[:, None]
    wanted = (values - level) * root
    rows, width = matrix.shape
    if width <= rows:
        slopes = np.linalg.solve(matrix.T @ matrix + np.eye(width), matrix.T @ wanted)
    else:
        slopes = matrix.T @ np.linalg.solve(matrix @ matrix.T + np.eye(rows), wanted)
    return np.append(slopes, level - centre @ slopes)[:, None]


def logistic(matrix: Floats, codes: Ints, weights: Floats) -> Floats:
    """`codes` count from 0 and skip no class."""
    width, priors = matrix.shape[1], np.log(np.bincount(codes, weights) + 1e-12)
    levels = np.diff(priors) if len(priors) == 2 else priors - priors.mean()
    found: Floats = np.vstack([np.zeros((width, len(levels))), levels])

    def objective(coefficients: Floats) -> tuple[float, Floats]:
        return penalised(*loss_and_gradient(matrix, coefficients, codes, weights), coefficients)

    exact = found.size <= MOST_FOR_HESSIAN
    # The wider the matrix, the more steps a new guide costs.
    steps = STEPS_PER_GUIDE + (0 if exact else width // len(levels))
    for _ in range(0, MOST_STEPS, steps):
        guide = (
            exact_guide(hessian(matrix, found, weights))
            if exact
            else RoughGuide.at(matrix, found, weights)
        )
        found, converged = minimise(objective, found, guide, steps)
        if converged:
            break
    return found
