"""Ridge and logistic regression with scikit-learn's default penalty, in NumPy.

Coefficients are (columns + 1) x outputs, with the unpenalised intercepts in the last row.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from shiftaudit.runtime.arrays import Floats, Ints

Objective = Callable[[Floats], tuple[float, Floats]]

#: Beyond this many coefficients, a Hessian costs more than the steps that it saves.
MOST_FOR_HESSIAN = 600
MOST_FOR_GRAM = 3000
#: The search ends when a step would gain less than this share of the loss.
TOLERANCE = 1e-13
MOST_STEPS = 1000
STEPS_PER_HESSIAN = 8
BLOCK_ROWS = 4096


def linear_scores(matrix: Floats, coefficients: Floats) -> Floats:
    """Outputs x rows, which keeps sums over the outputs fast."""
    scores: Floats = coefficients[:-1].T @ matrix.T
    scores += coefficients[-1][:, None]
    return scores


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


def probabilities(scores: Floats) -> Floats:
    """Classes x rows, from one row of log odds or a row of scores for each class."""
    if len(scores) == 1:
        scores = np.concatenate([np.zeros_like(scores), scores])
    shares: Floats = np.exp(scores - scores.max(axis=0))
    shares /= shares.sum(axis=0)
    return shares


def _log_loss(scores: Floats, codes: Ints, weights: Floats) -> tuple[float, Floats]:
    """The weighted sum of the rows' losses, and its derivative by each score."""
    if len(scores) == 1:
        odds = scores[0]
        small = np.exp(-np.abs(odds))
        loss = weights @ (np.log1p(small) + np.maximum(odds, 0) - odds * codes)
        chance = np.where(odds > 0, 1, small) / (1 + small)
        return float(loss), ((chance - codes) * weights)[None]
    rows = np.arange(len(codes))
    shares = scores - scores.max(axis=0)
    own = shares[codes, rows]
    np.exp(shares, out=shares)
    total = shares.sum(axis=0)
    shares *= weights / total
    shares[codes, rows] -= weights
    return float(weights @ (np.log(total) - own)), shares


def logistic(matrix: Floats, codes: Ints, weights: Floats) -> Floats:
    """`codes` count from 0 and skip no class."""
    classes = int(codes.max()) + 1
    found: Floats = np.zeros((matrix.shape[1] + 1, 1 if classes == 2 else classes))

    def objective(coefficients: Floats) -> tuple[float, Floats]:
        return penalised(*loss_and_gradient(matrix, coefficients, codes, weights), coefficients)

    if found.size > MOST_FOR_HESSIAN:
        return minimise(objective, found, rough_guide(matrix, weights, classes), MOST_STEPS)[0]
    for _ in range(MOST_STEPS // STEPS_PER_HESSIAN):
        guide = hessian_guide(hessian(matrix, found, weights))
        found, converged = minimise(objective, found, guide, STEPS_PER_HESSIAN)
        if converged:
            break
    return found


def loss_and_gradient(
    matrix: Floats, coefficients: Floats, codes: Ints, weights: Floats
) -> tuple[float, Floats]:
    """Without the penalty. Blocks of rows keep the scores in the processor's cache."""
    total, gradient = 0.0, np.zeros_like(coefficients)
    step = int(np.clip(2**17 // coefficients.shape[1], 256, 4 * BLOCK_ROWS))
    for start in range(0, len(matrix), step):
        rows = slice(start, start + step)
        block = matrix[rows]
        loss, slope = _log_loss(linear_scores(block, coefficients), codes[rows], weights[rows])
        total += loss
        gradient[:-1] += (slope @ block).T
        gradient[-1] += slope.sum(axis=1)
    return total, gradient


def penalised(loss: float, gradient: Floats, coefficients: Floats) -> tuple[float, Floats]:
    gradient[:-1] += coefficients[:-1]
    return loss + float(np.square(coefficients[:-1]).sum()) / 2, gradient


def hessian(matrix: Floats, coefficients: Floats, weights: Floats) -> Floats:
    """The log loss's second derivatives, as coefficients x coefficients in four dimensions."""
    width, outputs = coefficients.shape
    total = np.zeros((width, outputs, width, outputs))
    for start in range(0, len(matrix), BLOCK_ROWS):
        block, weight = matrix[start : start + BLOCK_ROWS], weights[start : start + BLOCK_ROWS]
        chance = probabilities(linear_scores(block, coefficients))[-outputs:]
        padded = np.vstack([block.T, np.ones(len(block))])
        if outputs == 1:
            chance *= 1 - chance
        else:
            crossed = (padded[:, None] * (chance * np.sqrt(weight))).reshape(width * outputs, -1)
            total -= (crossed @ crossed.T).reshape(total.shape)
        for output in range(outputs):
            scaled = padded * np.sqrt(weight * chance[output])
            total[:, output, :, output] += scaled @ scaled.T
    return total


def hessian_guide(second: Floats) -> Floats:
    size = second.shape[0] * second.shape[1]
    # Penalising the intercepts too only shortens steps, and makes the matrix invertible.
    return np.linalg.inv(second.reshape(size, size) + np.eye(size))


def rough_guide(matrix: Floats, weights: Floats, classes: int) -> Floats:
    """One guide for all the classes, as if each were equally likely in every row."""
    rows, width = matrix.shape
    if width > min(rows, MOST_FOR_GRAM):
        spread = np.append(np.einsum("ij,ij,i->j", matrix, matrix, weights), weights.sum())
        return np.asarray(1 / (spread[:, None] / classes + 1))
    return hessian_guide(hessian(matrix, np.zeros((width + 1, 1)), weights * 4 / max(classes, 4)))


def minimise(objective: Objective, start: Floats, guide: Floats, steps: int) -> tuple[Floats, bool]:
    """L-BFGS (Nocedal 1980), and whether it converged.

    `guide` approximates the inverse Hessian: the whole matrix, one block that serves every
    output, or a diagonal as one column. The nearer it is, the fewer the steps.
    SciPy's version cannot be given one.
    """
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=10)
    point = start
    loss, gradient = objective(point)
    for _ in range(steps):
        step = -_curved(gradient, history, guide)
        gain = -float(np.vdot(step, gradient))
        while True:
            if not gain > TOLERANCE * loss:  # NaN ends the search too.
                return point + step, True
            new_loss, new_gradient = objective(point + step)
            if new_loss <= loss - 1e-4 * gain:
                break
            step, gain = step / 2, gain / 2
        change = new_gradient - gradient
        if (bend := float(np.vdot(step, change))) > 0:
            history.append((step, change, bend))
        point, loss, gradient = point + step, new_loss, new_gradient
    return point, False


def _curved(
    gradient: Floats, history: deque[tuple[Floats, Floats, float]], guide: Floats
) -> Floats:
    direction = gradient.copy()
    amounts = []
    for step, change, bend in reversed(history):
        amounts.append(np.vdot(step, direction) / bend)
        direction -= amounts[-1] * change
    direction = _guided(guide, direction)
    if history:
        _, change, bend = history[-1]
        direction *= bend / np.vdot(change, _guided(guide, change))
    for (step, change, bend), amount in zip(history, reversed(amounts), strict=True):
        direction += (amount - np.vdot(change, direction) / bend) * step
    return direction


def _guided(guide: Floats, direction: Floats) -> Floats:
    if guide.shape[1] == 1:
        return guide * direction
    return (guide @ direction.reshape(len(guide), -1)).reshape(direction.shape)
