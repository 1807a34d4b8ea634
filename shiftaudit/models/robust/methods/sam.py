"""Sharpness-aware minimisation (Foret et al. 2021): descend from a step uphill."""

from typing import ClassVar

import numpy as np

from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.trainer import Grid, Method
from shiftaudit.runtime.arrays import Ints


class Sam(Method):
    name = "sam"
    grid: ClassVar[Grid] = {"rho": (0.05, 0.01, 0.02, 0.1, 0.2)}
    wraps = False

    def fill_gradient(self, network: Network, batch: Ints) -> None:
        parameters, gradient = network.parameters.flat, network.gradient.flat
        super().fill_gradient(network, batch)
        start = parameters.copy()
        lengths = np.sqrt(np.vecdot(gradient, gradient), dtype=float)[:, None]
        parameters += (self.settings["rho"] / (lengths + 1e-12)).astype(gradient.dtype) * gradient
        super().fill_gradient(network, batch)
        parameters[:] = start
