"""CVaR (Levy et al. 2020): learn from the worst share of each batch."""

from typing import ClassVar

import numpy as np

from shiftaudit.models.robust.trainer import Grid, Method
from shiftaudit.runtime.arrays import Floats, Ints


def cvar_weights(losses: Floats, share: Floats) -> Floats:
    """Each run's weights, none over 1 / (share × rows), under which its mean loss is largest."""
    runs, rows = losses.shape
    kept = share * rows
    by_rank = (kept - np.arange(rows)).clip(0, 1) / kept
    weights = np.empty_like(losses)
    weights[np.arange(runs)[:, None], np.argsort(-losses)] = by_rank
    return weights


class Cvar(Method):
    name = "cvar"
    grid: ClassVar[Grid] = {"worst_share": (0.2, 0.1, 0.5)}
    for_worst_group = True
    wraps = False

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        return cvar_weights(self.losses(outputs, batch), self.settings["worst_share"])[..., None]
