"""Group DRO (Sagawa et al. 2020): groups that keep a high loss gain weight."""

from collections.abc import Sequence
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

    def __init__(
        self, problem: Problem, stack: Sequence[Settings], rng: np.random.Generator
    ) -> None:
        super().__init__(problem, stack, rng)
        sizes = np.bincount(self.rows.groups)
        # A small group's training loss understates its true loss.
        self.handicap = self.settings["adjustment"] / np.sqrt(np.maximum(sizes, 1))
        self.log_weights = np.zeros_like(self.handicap)
        #: Any one row of each group in the batch. Sums by it cost the same however many groups.
        self.delegates = np.zeros(len(sizes), np.intp)

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        """A group that is not in the batch keeps its weight, and has no part in this step."""
        [groups], losses = self.rows.groups[batch], self.losses(outputs, batch)
        self.delegates[groups] = np.arange(len(groups))
        delegates = self.delegates[groups]
        sizes = np.bincount(delegates)[delegates]
        cells = np.arange(0, losses.size, len(groups))[:, None] + delegates
        means = np.bincount(cells.ravel(), losses.ravel())[cells] / sizes
        log_weights = self.log_weights.take(groups, axis=1)
        log_weights += self.settings["eta"] * (means + self.handicap.take(groups, axis=1))
        self.log_weights[:, groups] = log_weights
        shares: Floats = np.exp(log_weights - log_weights.max(axis=1, keepdims=True)) / sizes
        shares /= shares.sum(axis=1, keepdims=True)
        return shares[..., None]
