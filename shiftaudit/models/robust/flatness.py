"""How fast a network's training loss rises as its weights are moved at random."""

import numpy as np

from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Rows
from shiftaudit.runtime.arrays import Floats

RADII = (0.25, 0.5, 1.0, 2.0, 4.0)
DIRECTIONS = 24
MOST_ROWS = 2000


def loss_rises(network: Network, rows: Rows, rng: np.random.Generator) -> Floats:
    """The rise at each of `RADII` in each random direction, as directions × radii.

    A direction is taken both ways, so that the slope cancels and only the curvature is left.
    """
    rows = rows.take(rng.permutation(len(rows))[:MOST_ROWS])
    centre = network.parameters.flat

    def loss_at(parameters: Floats) -> float:
        return network.at(parameters).mean_loss(rows.x, rows.y, rows.weights)

    rises = np.empty((DIRECTIONS, len(RADII)))
    for row in rises:
        unit = rng.standard_normal(len(centre))
        unit /= np.linalg.norm(unit)
        row[:] = [(loss_at(centre + r * unit) + loss_at(centre - r * unit)) / 2 for r in RADII]
    return rises - loss_at(centre)
