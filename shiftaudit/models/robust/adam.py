"""Adam (Kingma and Ba 2015) with an L2 penalty on the weights, in place."""

import math

import numpy as np

from shiftaudit.models.robust.network import Network
from shiftaudit.runtime.arrays import Floats

MEAN_DECAY = 0.9
SQUARE_DECAY = 0.999
EPSILON = 1e-8
FLUSH_STEPS = 64
NEGLIGIBLE = 1e-15


class Adam:
    def __init__(self, network: Network, learning_rate: Floats, l2: Floats) -> None:
        """The settings are columns, with a value for each network of the stack."""
        self.network = network
        self.learning_rate = learning_rate
        self.l2 = l2.astype(network.parameters.flat.dtype)
        self.steps = 0
        # Decaying sums, not means: their constant factors are folded into the step size.
        self.sum = np.zeros_like(network.parameters.flat)
        self.sum_of_squares = np.zeros_like(self.sum)

    def step(self) -> None:
        """Descend along the network's gradient, which is used up as scratch space."""
        parameters, gradient = self.network.parameters, self.network.gradient
        self.steps += 1
        to_mean = (1 - MEAN_DECAY) / (1 - MEAN_DECAY**self.steps)
        to_root_mean = math.sqrt((1 - SQUARE_DECAY) / (1 - SQUARE_DECAY**self.steps))

        gradient.weights += self.l2 * parameters.weights
        work = gradient.flat
        self.sum *= MEAN_DECAY
        self.sum += work
        work *= work
        self.sum_of_squares *= SQUARE_DECAY
        self.sum_of_squares += work
        np.sqrt(self.sum_of_squares, out=work)
        work += EPSILON / to_root_mean
        np.divide(self.sum, work, out=work)
        work *= (self.learning_rate * to_mean / to_root_mean).astype(work.dtype)
        parameters.flat -= work

        # Unused weights decay into subnormal numbers, on which processors are many times slower.
        if self.steps % FLUSH_STEPS == 0:
            for values in (parameters.flat, self.sum):
                values *= np.abs(values) >= NEGLIGIBLE
