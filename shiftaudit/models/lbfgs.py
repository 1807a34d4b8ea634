"""L-BFGS (Nocedal 1980) with a preconditioner, which SciPy's version cannot be given."""

from collections import deque
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from shiftaudit.runtime.arrays import Floats

#: From a point to its loss and gradient.
Objective: TypeAlias = Callable[[Floats], tuple[float, Floats]]
#: Multiplies by roughly the inverse Hessian. The nearer it is, the fewer the steps.
Guide: TypeAlias = Callable[[Floats], Floats]
_History: TypeAlias = deque[tuple[Floats, Floats, float]]

#: The search ends when a step would gain less than this share of the loss.
TOLERANCE = 1e-13
#: How far off a loss may be that was worked out in single precision.
ROUNDING = 1e-6
MOST_STEPS = 1000


def minimise(
    objective: Objective, start: Floats, guide: Guide, steps: int = MOST_STEPS
) -> tuple[Floats, bool]:
    """The point reached, and whether the search converged."""
    history: _History = deque(maxlen=10)
    point = start
    loss, gradient = objective(point)
    for _ in range(steps):
        step = -_curved(gradient, history, guide)
        gain = -float(np.vdot(step, gradient))
        while True:
            if not gain > TOLERANCE * loss:  # NaN ends the search too.
                return point + step, True
            new_loss, new_gradient = objective(point + step)
            # Where rounding hides the fall, the slope shows it (Hager and Zhang 2005).
            is_level = (
                new_loss <= loss * (1 + ROUNDING) and np.vdot(step, new_gradient) < 0.9 * gain
            )
            if is_level or new_loss <= loss - 1e-4 * gain:
                break
            step, gain = step / 2, gain / 2
        change = new_gradient - gradient
        if (bend := float(np.vdot(step, change))) > 0:
            history.append((step, change, bend))
        point, loss, gradient = point + step, new_loss, new_gradient
    return point, False


def _curved(gradient: Floats, history: _History, guide: Guide) -> Floats:
    direction = gradient.copy()
    amounts = []
    for step, change, bend in reversed(history):
        amounts.append(np.vdot(step, direction) / bend)
        direction -= amounts[-1] * change
    direction = guide(direction)
    if history:
        _, change, bend = history[-1]
        direction *= bend / np.vdot(change, guide(change))
    for (step, change, bend), amount in zip(history, reversed(amounts), strict=True):
        direction += (amount - np.vdot(change, direction) / bend) * step
    return direction
