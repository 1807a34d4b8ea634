"""Which weights a run keeps: one checkpoint's, or an average along the way."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Badness, Settings, Validation
from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.errors import InputError

START_PATIENCE = 3
END_PATIENCE = 6
TOLERANCE = 0.3
#: How many weights and predictions may wait to be judged.
BUNCH_NUMBERS = 2**17


def swad_window(
    losses: ArrayLike,
    *,
    start_patience: int = START_PATIENCE,
    end_patience: int = END_PATIENCE,
    tolerance: float = TOLERANCE,
) -> range:
    """The segments of training to average, given the validation loss after each (Cha et al. 2021).

    The window opens at the first loss that none of the next `start_patience - 1` beats. It closes
    before the first `end_patience` losses in a row that are all more than `tolerance` (a share)
    above the level at which it opened.

    >>> swad_window([0.9, 0.5, 0.4, 0.4, 0.45, 0.7, 0.8])
    range(2, 5)
    """
    values = np.asarray(losses, dtype=float)
    if values.ndim != 1 or not values.size or not np.all(np.isfinite(values) & (values >= 0)):
        raise InputError("swad_window takes a list of finite validation losses, none negative.")
    if min(start_patience, end_patience) < 1 or tolerance < 0:
        raise InputError("swad_window takes patiences of at least 1 and a tolerance of at least 0.")
    count = len(values)
    start = next(k for k in range(count) if values[k] == values[k : k + start_patience].min())
    limit = (1 + tolerance) * values[start : start + start_patience].mean()
    ends = (k for k in range(start + 1, count) if values[k : k + end_patience].min() > limit)
    return range(start, next(ends, count))


class LastStep:
    """Watches a run, and keeps the weights that it ends with."""

    #: A run has a checkpoint after each epoch, or this many if it has fewer epochs.
    fewest_checkpoints = 10

    def __init__(self, network: Network, epochs: int) -> None:
        self.network = network
        self.epochs = epochs

    def after_step(self) -> None:
        pass

    def checkpoint(self, epoch: float) -> bool:
        """Look at the weights after `epoch` epochs. True if more training would change nothing."""
        return False

    def kept(self) -> tuple[Network, Settings]:
        """The network to keep, and when in training it comes from."""
        return self.network.at(self.network.parameters.flat), {"epoch": self.epochs}


class BestCheckpoint(LastStep):
    """The first of the checkpoints that do best on validation. They are judged in bunches."""

    def __init__(self, network: Network, epochs: int, validation: Validation) -> None:
        super().__init__(network, epochs)
        self.validation = validation
        shape = network.shape
        self.bunch = BUNCH_NUMBERS // (shape.size + len(validation.rows) * shape.outputs)
        self.waiting: dict[float, Network] = {}
        self.best: list[tuple[Badness, float, Network]] = []

    def checkpoint(self, epoch: float) -> bool:
        if len(self.waiting) > self.bunch:
            self._judge()
        self.waiting[epoch] = self.network.at(self.network.parameters.flat)
        return False

    def kept(self) -> tuple[Network, Settings]:
        self._judge()
        [(_, epoch, network)] = self.best
        return network, {"epoch": epoch}

    def _judge(self) -> None:
        if networks := list(self.waiting.values()):
            judged = zip(self.validation.badness(networks), self.waiting, networks, strict=True)
            self.best, self.waiting = [min([*self.best, *judged])], {}


class Swa(LastStep):
    """The mean of the checkpoints in the second half of training (Izmailov et al. 2018)."""

    def __init__(self, network: Network, epochs: int) -> None:
        super().__init__(network, epochs)
        self.total = np.zeros(network.shape.size)
        self.taken: list[float] = []

    def checkpoint(self, epoch: float) -> bool:
        if epoch > self.epochs / 2:
            self.total += self.network.parameters.flat
            self.taken.append(epoch)
        return False

    def kept(self) -> tuple[Network, Settings]:
        return self.network.at(self.total / len(self.taken)), _span(self.taken)


class Swad(LastStep):
    """The mean of every step's weights inside `swad_window`."""

    fewest_checkpoints = 30

    def __init__(self, network: Network, epochs: int, validation: Validation) -> None:
        super().__init__(network, epochs)
        self.rows = validation.rows
        # Where the worst group is what counts, each group has an equal say in the loss.
        self.weights = self.rows.balanced_weights()
        self.running = np.zeros_like(network.parameters.flat)
        #: The sum of each segment's weights, and the epochs at which segments meet.
        self.sums: list[Floats] = []
        self.edges = [0.0]
        self.steps = [0]
        self.losses: list[float] = []

    def after_step(self) -> None:
        self.running += self.network.parameters.flat
        self.steps[-1] += 1

    def checkpoint(self, epoch: float) -> bool:
        loss = self.network.mean_loss(self.rows.x, self.rows.y, self.weights)
        self.losses.append(loss if math.isfinite(loss) else float(np.finfo(np.float32).max))
        self.sums.append(self.running)
        self.running = np.zeros_like(self.running)
        self.edges.append(epoch)
        self.steps.append(0)
        return swad_window(self.losses).stop + END_PATIENCE <= len(self.losses)

    def kept(self) -> tuple[Network, Settings]:
        window = swad_window(self.losses)
        total: Floats = np.add.reduce(self.sums[window.start : window.stop], dtype=np.float64)
        steps = sum(self.steps[window.start : window.stop])
        return self.network.at(total / steps), _span(self.edges[window.start : window.stop + 1])


def _span(epochs: Sequence[float]) -> Settings:
    return {"from_epoch": epochs[0], "to_epoch": epochs[-1]}
