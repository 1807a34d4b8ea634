"""Deep CORAL (Sun and Saenko 2016): give every domain the same hidden means and covariances."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from shiftaudit.models.robust.problem import Problem, Settings
from shiftaudit.models.robust.trainer import Grid, Method
from shiftaudit.runtime.arrays import Floats, Ints

#: A covariance needs some rows, so a batch holds only as many domains as can each have these.
FEWEST_DOMAIN_ROWS = 8


class Coral(Method):
    name = "coral"
    grid: ClassVar[Grid] = {"gamma": (1, 0.1, 10)}
    needs = "domains"
    wraps = False
    needs_hidden_layer = True

    def __init__(
        self, problem: Problem, stack: Sequence[Settings], rng: np.random.Generator
    ) -> None:
        super().__init__(problem, stack, rng)
        self.order = np.argsort(self.rows.domains, kind="stable")
        totals = np.bincount(self.rows.domains, self.rows.weights)
        self.totals = totals[totals > 0]
        room = max(2, problem.batch_rows // FEWEST_DOMAIN_ROWS)
        self.batch_domains = min(len(self.totals), room)

    def batches(self, weights: Floats) -> Ints:
        """Each batch is equal blocks of rows, one block to a domain."""
        steps, blocks = self.problem.steps_per_epoch, self.batch_domains
        block_rows = max(2, self.problem.batch_rows // blocks)
        turns = self.rng.permutation(len(self.totals))
        domains = np.resize(turns, (steps, blocks, 1))
        ends = np.cumsum(self.totals)
        draws = ends[domains] - self.totals[domains] * self.rng.random((steps, blocks, block_rows))
        edges = np.cumsum(weights[0, self.order])
        return self.order[np.searchsorted(edges[:-1], draws)].reshape(steps, 1, -1)

    def penalty_slopes(self, embedded: Floats) -> Floats | None:
        domains, units = self.batch_domains, embedded.shape[2]
        if domains < 2:
            return None
        blocks = embedded.reshape(len(embedded), domains, -1, units)
        rows = blocks.shape[2]
        means = blocks.mean(axis=2, keepdims=True)
        centred = blocks - means
        scatters = centred.mT.copy() @ centred
        scatters -= scatters.mean(axis=1, keepdims=True)
        # A mean over pairs of squared differences is 2 / (domains - 1) times the sum of squared
        # differences from the common mean, which costs one pass and not one for each pair.
        scale = 4 * self.settings["gamma"][..., None, None] / (domains - 1)
        slopes: Floats = centred @ scatters
        slopes *= (2 * scale / (units * (rows - 1)) ** 2).astype(slopes.dtype)
        means -= means.mean(axis=1, keepdims=True)
        slopes += (scale / (units * rows)).astype(slopes.dtype) * means
        return slopes.reshape(embedded.shape)
