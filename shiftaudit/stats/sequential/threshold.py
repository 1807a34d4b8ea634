"""The CUSUM threshold for a chance of a false alarm, computed rather than simulated."""

import math
from functools import cache

import numpy as np

#: What a CUSUM forgives in each batch, in standard errors.
SLACK = 0.75

normal_tail = np.vectorize(lambda x: math.erfc(x / math.sqrt(2)) / 2, otypes=[float])


def alarm_chance(threshold: float, batches: int) -> float:
    """The chance that a one-sided CUSUM of standard normal scores passes the threshold in time.

    The sum is a Markov chain: zero, quadrature nodes up to the threshold, and the alarm.
    Following the alarm as a state of its own keeps very small chances exact.
    """
    nodes, weights = np.polynomial.legendre.leggauss(16 + 8 * math.ceil(threshold / 4))
    levels = (nodes + 1) * threshold / 2
    drifted = np.append(0.0, levels) - SLACK
    density = np.exp(-((levels - drifted[:, None]) ** 2) / 2) / math.sqrt(2 * math.pi)
    moves = np.eye(len(drifted) + 1)
    moves[:-1, 0] = normal_tail(drifted)
    moves[:-1, 1:-1] = density * weights * threshold / 2
    moves[:-1, -1] = normal_tail(threshold - drifted)
    moves /= moves.sum(axis=1, keepdims=True)
    return float(np.linalg.matrix_power(moves, batches)[0, -1])


@cache
def cusum_threshold(alpha: float, horizon: int, sums: int) -> float:
    """The level that any of `sums` one-sided CUSUMs passes with chance at most `alpha`.

    Each sum gets an equal part of `alpha`, which holds however the streams are correlated.
    """
    chance = alpha / sums
    # An excursion from zero reaches h with chance under exp(-2 SLACK h), which bounds the answer.
    low, high = 0.0, math.log(horizon / chance) / (2 * SLACK)
    while high - low > 0.002:
        middle = (low + high) / 2
        low, high = (middle, high) if alarm_chance(middle, horizon) > chance else (low, middle)
    return high
