"""A linear model's scores, and their log loss with its derivatives.

Coefficients are (columns + 1) x outputs, with the unpenalised intercepts in the last row. Two
classes have one output, the log odds.
"""

from collections.abc import Iterator

import numpy as np

from shiftaudit.runtime.arrays import Floats, Ints

#: The odds of more would overflow.
LARGEST_LOG_ODDS = 700
#: With more, the scores are nearly all of the work, so they are made in single precision and only
#: for rows that count. Sums over the blocks stay in double precision.
MANY_CLASSES = 32
#: Less would be a subnormal chance in single precision, on which processors are very slow.
LEAST_LOG_CHANCE = -60


def linear_scores(matrix: Floats, coefficients: Floats) -> Floats:
    """Outputs x rows, which keeps sums over the outputs fast."""
    scores: Floats = coefficients[:-1].T @ matrix.T
    scores += coefficients[-1][:, None]
    return scores


def probabilities(scores: Floats) -> Floats:
    """Classes x rows, from one row of log odds or a row of scores for each class."""
    if len(scores) == 1:
        shares: Floats = np.ones((2, scores.shape[1]))
        np.minimum(scores, LARGEST_LOG_ODDS, out=shares[1:])
        np.exp(shares[1], out=shares[1])
    else:
        shares = scores - scores.max(axis=0)
        np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)
    return shares


def row_blocks(matrix: Floats, outputs: int = 1) -> Iterator[slice]:
    """Few enough rows at a time that their scores stay in the processor's cache."""
    step = min(max(2**16 // outputs, 256), 8192)
    return (slice(start, start + step) for start in range(0, len(matrix), step))


def loss_and_gradient(
    matrix: Floats, coefficients: Floats, codes: Ints, weights: Floats
) -> tuple[float, Floats]:
    """The weighted sum of the rows' losses, without the penalty."""
    total, gradient, outputs = 0.0, np.zeros_like(coefficients), coefficients.shape[1]
    many, heaviest = outputs > MANY_CLASSES, weights.max(initial=0) or 1.0
    coefficients = coefficients.astype(np.float32 if many else np.float64)
    for rows in row_blocks(matrix, outputs):
        block, code, weight = matrix[rows], codes[rows], weights[rows] / heaviest
        if many:
            counts = weight > 0
            block, code, weight = block[counts].astype(np.float32), code[counts], weight[counts]
        scores = linear_scores(block, coefficients)
        loss, slopes = (_of_odds if outputs == 1 else _of_classes)(scores, code, weight)
        total += loss
        gradient[:-1] += (slopes @ block).T
        gradient[-1] += slopes.sum(axis=1)
    return float(total * heaviest), gradient * heaviest


def penalised(loss: float, gradient: Floats, coefficients: Floats) -> tuple[float, Floats]:
    gradient[:-1] += coefficients[:-1]
    return loss + float(np.square(coefficients[:-1]).sum()) / 2, gradient


def hessian(matrix: Floats, coefficients: Floats, weights: Floats) -> Floats:
    """The loss's second derivatives, as coefficients x coefficients in four dimensions."""
    width, outputs = coefficients.shape
    total = np.zeros((width, outputs, width, outputs))
    for rows in row_blocks(matrix, outputs):
        block, weight = matrix[rows], weights[rows]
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


def _of_odds(scores: Floats, codes: Ints, weights: Floats) -> tuple[float, Floats]:
    """The loss of two classes, and its derivative by each score."""
    odds, towards = scores[0], codes - 0.5
    size = np.abs(odds)
    total = 1 + np.exp(-size)
    loss = weights @ (np.log(total) + (size / 2 - odds * towards))
    return float(loss), ((np.copysign(1 / total - 0.5, odds) - towards) * weights)[None]


def _of_classes(scores: Floats, codes: Ints, weights: Floats) -> tuple[float, Floats]:
    """As `_of_odds`, for more classes. Overwrites `scores`."""
    rows = np.arange(len(codes))
    scores -= scores.max(axis=0)
    own = scores[codes, rows]
    np.exp(np.maximum(scores, LEAST_LOG_CHANCE, out=scores), out=scores)
    total = scores.sum(axis=0)
    scores *= (weights / total).astype(scores.dtype)
    scores[codes, rows] -= weights
    return float(weights @ (np.log(total) - own)), scores
