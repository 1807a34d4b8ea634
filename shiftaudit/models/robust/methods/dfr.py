"""Deep feature reweighting (Kirichenko et al. 2023): refit the last layer on balanced rows.

The rows are the validation rows, which the network's features were not fitted to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from shiftaudit.models.robust.lasso import fit_sparse_head
from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Rows, Run, SettingsFamily, Validation
from shiftaudit.models.robust.trainer import Grid, Learner, Method
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.seeds import generator

HEADS = 20
#: Heads for each half of the validation rows, when settings are compared.
TRIAL_HEADS = 3
#: More rows than this in one head would cost time and add little.
MOST_HEAD_ROWS = 4000


class Dfr(Method):
    name = "dfr"
    grid: ClassVar[Grid] = {"c": (1, 3, 0.3, 0.1)}
    late_settings = ("c",)
    for_worst_group = True
    wraps = False
    fits_on_validation = True

    @classmethod
    def runs(cls, learner: Learner, families: Sequence[SettingsFamily]) -> Iterator[Run]:
        """Only the best of a family is worth its full set of heads."""
        training, validation = learner.problem.training, learner.problem.validation
        assert validation is not None
        plains = learner.fit(Method, [family[0] for family in families], training.weights[None])
        for family, plain in zip(families, plains, strict=True):
            if not isinstance(plain.model, Network):
                yield from (Run(settings=settings, model=None) for settings in family)
                continue
            refit = _Refit(plain.model, training, validation, learner.seed)
            trials = validation.judge([refit.across_halves(settings["c"]) for settings in family])
            best = family[trials.index(min(trials))]
            model = refit.network_from(np.arange(len(validation.rows)), best["c"], HEADS)
            yield replace(plain, settings=best, model=model, badness=min(trials))


class _Refit:
    def __init__(self, network: Network, training: Rows, validation: Validation, seed: int) -> None:
        self.network, self.rows, self.seed = network, validation.rows, seed
        seen = network.embed(training.x)
        self.centre, spread = seen.mean(axis=0), seen.std(axis=0)
        # Units that L2 has all but switched off hold only rounding error.
        self.gain = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-6)
        self.features = (network.embed(self.rows.x) - self.centre) * self.gain

    def network_from(self, pool: Ints, c: float, heads: int) -> Network:
        """The network with, as its last layer, the mean of heads fitted to subsamples of `pool`."""
        rng = generator(self.seed, "heads")
        fits = []
        for _ in range(heads):
            rows = _balanced_subsample(self.rows, pool, rng)
            fits.append(
                fit_sparse_head(self.features[rows], self.rows.y[rows], self.network.loss, c)
            )
        mean = np.mean(fits, axis=0)
        refitted = self.network.at(self.network.parameters.flat)
        refitted.parameters.head[:] = mean[:-1] * self.gain[:, None]
        refitted.parameters.head_bias[:] = mean[-1] - self.centre @ refitted.parameters.head
        return refitted

    def across_halves(self, c: float) -> Floats:
        """Predictions for each half of the validation rows from heads fitted to the other."""
        order = np.argsort(self.rows.groups, kind="stable")
        halves = order[0::2], order[1::2]
        outputs = np.empty((len(order), self.network.shape.outputs), np.float32)
        for fitted, scored in (halves, halves[::-1]):
            outputs[scored] = self.network_from(fitted, c, TRIAL_HEADS).outputs(self.rows.x[scored])
        return self.network.loss.predictions(outputs)


def _balanced_subsample(rows: Rows, pool: Ints, rng: np.random.Generator) -> Ints:
    """As many rows of each group as the smallest has, with heavier rows the likelier."""
    pool = pool[rows.weights[pool] > 0]
    waits = rng.exponential(size=len(pool)) / rows.weights[pool]
    pool = pool[np.lexsort((waits, rows.groups[pool]))]
    _, starts, sizes = np.unique(rows.groups[pool], return_index=True, return_counts=True)
    each = max(1, min(sizes.min(), MOST_HEAD_ROWS // len(sizes)))
    return pool[(starts[:, None] + np.arange(each)).ravel()]
