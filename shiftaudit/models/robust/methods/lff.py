"""Learning from Failure (Nam et al. 2020): favour the rows that a biased twin finds hard."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Problem, Settings
from shiftaudit.models.robust.trainer import Method
from shiftaudit.runtime.arrays import Floats, Ints

BIAS_POWER = 0.7
MEMORY = 0.7
TINY = 1e-12


class BiasedTwin(Method):
    """Minimises (1 - p^q) / q, whose gradient is the cross-entropy's times p^q."""

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        self.batch_losses = self.losses(outputs, batch)
        powers: Floats = np.exp(-BIAS_POWER * self.batch_losses)
        return powers[..., None] / len(batch[0])


class Difficulty:
    """Each row's running mean loss, as a share of the largest in its class."""

    def __init__(self, classes: Ints, runs: int) -> None:
        count = classes.max() + 1
        #: Runs × rows: the place among `peaks` of the row's class in that run.
        self.cells = classes + count * np.arange(runs)[:, None]
        self.means = np.zeros(self.cells.shape, np.float32)
        self.peaks = np.full(runs * count, TINY, np.float32)
        self.rows_since_scan = 0

    def update(self, batch: Ints, losses: Floats) -> Floats:
        [rows] = batch
        cells = self.cells.take(rows, axis=1)
        means = MEMORY * self.means.take(rows, axis=1) + (1 - MEMORY) * losses
        self.means[:, rows] = means
        # A peak can fall only by a scan of all rows, which would be most of a step's work.
        self.rows_since_scan += len(rows)
        if 16 * self.rows_since_scan >= self.means.shape[1]:
            self.rows_since_scan = 0
            self.peaks[:] = TINY
            np.maximum.at(self.peaks, self.cells.ravel(), self.means.ravel())
        else:
            np.maximum.at(self.peaks, cells.ravel(), means.ravel())
        relative: Floats = means / self.peaks[cells]
        return relative


class Lff(Method):
    name = "lff"
    for_worst_group = True
    for_regression = False
    wraps = False

    def __init__(
        self, problem: Problem, stack: Sequence[Settings], rng: np.random.Generator
    ) -> None:
        super().__init__(problem, stack, rng)
        self.twin = BiasedTwin(problem, stack, rng)
        self.twin_adam = self.optimiser(Network.fresh(problem.shape, problem.loss, len(stack), rng))
        self.for_twin = Difficulty(self.rows.y, len(stack))
        self.for_kept = Difficulty(self.rows.y, len(stack))

    def fill_gradient(self, network: Network, batch: Ints) -> None:
        self.twin.fill_gradient(self.twin_adam.network, batch)
        self.twin_adam.step()
        super().fill_gradient(network, batch)

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        biased = self.for_twin.update(batch, self.twin.batch_losses)
        kept = self.for_kept.update(batch, self.losses(outputs, batch))
        return (biased / (biased + kept + TINY))[..., None] / len(batch[0])
