"""An L1-penalised linear layer, by accelerated proximal gradient descent.

DFR fits hundreds of these for any loss; here each takes milliseconds.
"""

import numpy as np

from shiftaudit.models.robust.losses import Loss
from shiftaudit.runtime.arrays import Array, Floats

MOST_STEPS = 300
STEPS_BETWEEN_CHECKS = 10
#: Done once no part of the mean loss's proximal gradient is larger.
TOLERANCE = 1e-3


def fit_sparse_head(x: Floats, y: Array, loss: Loss, c: float) -> Floats:
    """Minimise c × Σ loss + Σ |weights|. The last row of the result is the bias, which is free."""
    design = np.hstack([x, np.ones((len(x), 1), x.dtype)])
    rate = 1 / (loss.curvature * _largest_eigenvalue(design))
    shrink = np.full((design.shape[1], 1), rate / c, x.dtype)
    shrink[-1] = 0
    floor, scaled = -shrink, rate * design.T
    weights = ahead = np.zeros((design.shape[1], loss.width), x.dtype)
    for step in range(1, MOST_STEPS + 1):
        moved: Floats = ahead - np.dot(scaled, loss.slopes(np.dot(design, ahead), y))
        moved -= np.minimum(np.maximum(moved, floor), shrink)
        checking = step % STEPS_BETWEEN_CHECKS == 0
        if checking and np.abs(moved - ahead).max() < TOLERANCE * rate * len(x):
            return moved
        weights, ahead = moved, moved + (step - 1) / (step + 2) * (moved - weights)
    return weights


def _largest_eigenvalue(design: Floats) -> float:
    """Of designᵀ design, by power iteration, with a margin since that comes from below."""
    vector = np.cos(np.arange(1, design.shape[1] + 1, dtype=design.dtype))
    for _ in range(12):
        vector = design.T @ (design @ (vector / np.linalg.norm(vector)))
    return 1.1 * float(np.linalg.norm(vector))
