"""CVaR (Levy et al. 2020): learn from the worst share of each batch."""

from typing import ClassVar

import numpy as np

from shiftaudit.models.robust.trainer import Grid, Method
from shiftaudit.runtime.arrays import Floats, Ints


def cvar_weights(losses: Floats, share: float) -> Floats:
    """The weights, none over 1 / (share × rows), under which the mean loss is largest."""
    kept = share * len(losses)
    weights = np.empty_like(losses)
    weights[np.argsort(-losses)] = (kept - np.arange(len(losses))).clip(0, 1) / kept
    return weights


class Cvar(Method):
    name = "cvar"
    grid: ClassVar[Grid] = {"worst_share": (0.2, 0.1, 0.5)}
    for_worst_group = True
    wraps = False

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        return cvar_weights(self.losses(outputs, batch), self.settings["worst_share"])[:, None]
