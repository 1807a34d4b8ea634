"""Learning from Failure (Nam et al. 2020): favour the rows that a biased twin finds hard."""

import numpy as np

from shiftaudit.models.robust.adam import Adam
from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Problem, Settings
from shiftaudit.models.robust.trainer import Method, fresh_network
from shiftaudit.runtime.arrays import Floats, Ints

BIAS_POWER = 0.7
MEMORY = 0.7
TINY = 1e-12


class BiasedTwin(Method):
    """Minimises (1 - p^q) / q, whose gradient is the cross-entropy's times p^q."""

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        self.batch_losses = self.losses(outputs, batch)
        powers: Floats = np.exp(-BIAS_POWER * self.batch_losses)
        return powers[:, None] / len(batch)


class Difficulty:
    """Each row's running mean loss, as a share of the largest in its class."""

    def __init__(self, classes: Ints) -> None:
        self.classes = classes
        self.means = np.zeros(len(classes), np.float32)
        self.peaks = np.full(classes.max() + 1, TINY, np.float32)
        self.rows_since_scan = 0

    def update(self, batch: Ints, losses: Floats) -> Floats:
        classes = self.classes[batch]
        means = MEMORY * self.means[batch] + (1 - MEMORY) * losses
        self.means[batch] = means
        # A peak can fall only by a scan of all rows, which would be most of a step's work.
        self.rows_since_scan += len(batch)
        if 16 * self.rows_since_scan >= len(self.means):
            self.rows_since_scan = 0
            self.peaks[:] = TINY
            np.maximum.at(self.peaks, self.classes, self.means)
        else:
            np.maximum.at(self.peaks, classes, means)
        relative: Floats = means / self.peaks[classes]
        return relative


class Lff(Method):
    name = "lff"
    for_worst_group = True
    for_regression = False
    wraps = False

    def __init__(self, problem: Problem, settings: Settings, rng: np.random.Generator) -> None:
        super().__init__(problem, settings, rng)
        self.twin = BiasedTwin(problem, settings, rng)
        self.twin_adam = Adam(
            fresh_network(problem, rng), settings["learning_rate"], settings["l2"]
        )
        self.for_twin, self.for_kept = Difficulty(self.rows.y), Difficulty(self.rows.y)

    def fill_gradient(self, network: Network, batch: Ints) -> None:
        self.twin.fill_gradient(self.twin_adam.network, batch)
        self.twin_adam.step()
        super().fill_gradient(network, batch)

    def shares(self, outputs: Floats, batch: Ints) -> Floats:
        biased = self.for_twin.update(batch, self.twin.batch_losses)
        kept = self.for_kept.update(batch, self.losses(outputs, batch))
        return (biased / (biased + kept + TINY))[:, None] / len(batch)
