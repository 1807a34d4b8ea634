"""Group DRO (Sagawa et al. 2020): groups that keep a high loss gain weight."""

from typing import ClassVar

import numpy as np

from shiftaudit.models.robust.methods.reweight import Reweight
from shiftaudit.models.robust.problem import Problem, Settings
from shiftaudit.models.robust.trainer import Grid
from shiftaudit.runtime.arrays import Floats, Ints


class GroupDro(Reweight):
    name = "group-dro"
    grid: ClassVar[Grid] = {"eta": (0.01, 0.1), "adjustment": (0, 2)}
    wraps = False

    def __init__(self, problem: Problem, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(problem, settings, rng)
        sizes = np.bincount(self.rows.groups)
        # A small group's training loss understates its true loss.
        self.handicap = settings["adjustment"] / np.sqrt(np.maximum(sizes, 1))
        self.log_weights = np.zeros(len(sizes))

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        """A group that is not in the batch keeps its weight, and has no part in this step."""
        groups = self.rows.groups[batch]
        sizes = np.bincount(groups)[groups]
        losses = np.bincount(groups, self.losses(outputs, batch))[groups] / sizes
        log_weights = self.log_weights[groups]
        log_weights += self.settings["eta"] * (losses + self.handicap[groups])
        self.log_weights[groups] = log_weights
        shares: Floats = np.exp(log_weights - log_weights.max()) / sizes
        shares /= shares.sum()
        return shares[:, None]
