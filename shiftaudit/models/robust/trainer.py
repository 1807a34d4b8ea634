"""The one training loop. A method decides which rows it sees and what their gradient is.

A step of one small network is mostly the overhead of calling NumPy, so runs that differ only in
their settings or row weights are trained side by side, as a stack. No run affects another.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from shiftaudit.models.robust.adam import Adam
from shiftaudit.models.robust.averaging import BestCheckpoint, LastStep, Swa, Swad
from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Predictor, Problem, Run, Settings, SettingsFamily
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.seeds import generator

#: The values to try for each setting. The first is the one to use while others are searched.
Grid: TypeAlias = Mapping[str, Sequence[float]]
Keep: TypeAlias = Literal["best", "last", "swa", "swad"]

#: A run has diverged once its loss on a sample of training rows has grown this many times.
DIVERGED_GROWTH = 100
SAMPLE_ROWS = 256


class Method:
    """Plain training, the mean of the loss. Other methods override a step or two of it.

    The class says how a method is run, and an instance holds the state of one stack of runs.
    """

    name: ClassVar[str] = "erm"
    grid: ClassVar[Grid] = {}
    #: Settings that only a second stage reads. Runs that differ in these alone share the first.
    late_settings: ClassVar[Collection[str]] = ()
    #: What it must know of the training rows.
    needs: ClassVar[Literal["groups", "domains"] | None] = None
    #: False for methods that aim at an unseen domain and not at the worst of the known groups.
    for_worst_group: ClassVar[bool] = False
    for_regression: ClassVar[bool] = True
    #: Whether it only weighs rows, and so can wrap any estimator that takes weights.
    wraps: ClassVar[bool] = True
    needs_hidden_layer: ClassVar[bool] = False
    fits_on_validation: ClassVar[bool] = False

    @classmethod
    def runs(cls, learner: "Learner", families: Sequence[SettingsFamily]) -> Iterator[Run]:
        """Train with all these settings. A family's differ only in `late_settings`."""
        stack = [settings for family in families for settings in family]
        yield from learner.fit(cls, stack, cls.row_weights(learner.problem)[None])

    @classmethod
    def row_weights(cls, problem: Problem) -> Floats:
        return problem.training.weights

    def __init__(
        self, problem: Problem, stack: Sequence[Settings], rng: np.random.Generator
    ) -> None:
        self.problem = problem
        self.rows = problem.training
        #: Each setting as a column, with a value for each run.
        self.settings = {name: np.array([[run[name]] for run in stack], float) for name in stack[0]}
        self.rng = rng

    def batches(self, weights: Floats) -> Ints:
        """One epoch, as steps × runs × rows. Weights act through how often a row is drawn.

        Evenly spaced draws visit each row as nearly its due number of times as can be.
        Runs that share one row of weights share their batches.
        """
        shape = self.problem.steps_per_epoch, self.problem.batch_rows
        count = shape[0] * shape[1]
        draws = np.arange(count) + self.rng.random()
        order = self.rng.permutation(count).reshape(shape)
        each = [
            np.searchsorted(edges[:-1], draws * (edges[-1] / count), "right")[order]
            for edges in map(np.cumsum, weights)
        ]
        return np.stack(each, axis=1)

    def fill_gradient(self, network: Network, batch: Ints) -> None:
        x, y = self.rows.x.take(batch, axis=0), self.rows.y[batch]
        embedded = network.embed(x)
        outputs = network.head(embedded)
        slopes = network.loss.slopes(outputs, y)
        slopes *= self.shares(outputs, batch)
        network.backward(x, embedded, slopes, self.penalty_slopes(embedded))

    def shares(self, outputs: Floats, batch: Ints) -> Floats | float:
        """Each row's share of the batch's loss, as runs × rows × 1."""
        return 1 / len(batch[0])

    def penalty_slopes(self, embedded: Floats) -> Floats | None:
        """The derivative of any penalty on the hidden units."""
        return None

    def losses(self, outputs: Floats, batch: Ints) -> Floats:
        return self.problem.loss.values(outputs, self.rows.y[batch])

    def optimiser(self, network: Network) -> Adam:
        return Adam(network, self.settings["learning_rate"], self.settings["l2"])


@dataclass(frozen=True)
class Learner(ABC):
    """What a method trains: a network, or another library's estimator."""

    problem: Problem
    seed: int

    @abstractmethod
    def fit(self, method: type[Method], stack: Sequence[Settings], weights: Floats) -> list[Run]:
        """`weights` is runs × rows, or a single row of weights for all the runs."""

    @abstractmethod
    def early_predictions(self, settings: Settings, epochs: int) -> Floats | None:
        """What a briefly trained plain model says of the training rows; None if it diverged."""

    def judged(self, settings: Settings, model: Predictor, found: Settings) -> Run:
        validation = self.problem.validation
        badness = validation.badness([model])[0] if validation else ()
        return Run(settings=settings, model=model, badness=badness, found=found)


@dataclass(frozen=True)
class NetworkLearner(Learner):
    keep: Keep = "best"

    grid: ClassVar[Grid] = {"learning_rate": (1e-2, 1e-3), "l2": (1e-2, 1e-4, 1e-1)}

    def fit(self, method: type[Method], stack: Sequence[Settings], weights: Floats) -> list[Run]:
        rng = generator(self.seed, "train")
        network = Network.fresh(self.problem.shape, self.problem.loss, len(stack), rng)
        keepers = [self._keeper(own) for own in network.unstacked()]
        diverged = descend(method(self.problem, stack, rng), weights, network, keepers)
        return [
            Run(settings=settings, model=None) if lost else self.judged(settings, *keeper.kept())
            for settings, keeper, lost in zip(stack, keepers, diverged, strict=True)
        ]

    def early_predictions(self, settings: Settings, epochs: int) -> Floats | None:
        rng, rows = generator(self.seed, "first model"), self.problem.training
        network = Network.fresh(self.problem.shape, self.problem.loss, 1, rng)
        [own] = network.unstacked()
        plain = Method(self.problem, [settings], rng)
        [lost] = descend(plain, rows.weights[None], network, [LastStep(own, epochs)])
        return None if lost else own.predict(rows.x)

    def _keeper(self, network: Network) -> LastStep:
        epochs, validation = self.problem.epoch_count, self.problem.validation
        if self.keep == "swa":
            return Swa(network, epochs)
        if self.keep == "last" or validation is None:
            return LastStep(network, epochs)
        return (Swad if self.keep == "swad" else BestCheckpoint)(network, epochs, validation)


@np.errstate(all="ignore")  # Overflow is looked for at each checkpoint.
def descend(
    method: Method, weights: Floats, network: Network, keepers: Sequence[LastStep]
) -> list[bool]:
    """Train a stack in place, with a keeper to watch each run. Says which runs diverged."""
    epochs, per_epoch = keepers[0].epochs, method.problem.steps_per_epoch
    last_step = epochs * per_epoch
    between_checkpoints = max(1, min(per_epoch, last_step // keepers[0].fewest_checkpoints))
    sample = np.hstack(list(method.batches(weights)[:SAMPLE_ROWS]))[:, :SAMPLE_ROWS]
    sample_x = method.rows.x[sample]

    def sample_losses() -> Floats:
        return np.asarray(method.losses(network.outputs(sample_x), sample).mean(axis=1))

    adam, limits = method.optimiser(network), DIVERGED_GROWTH * np.maximum(sample_losses(), 1)
    # A run that has ended stays in the stack, but nothing looks at it again.
    watching, diverged = dict(enumerate(keepers)), [False] * len(keepers)
    for batch in chain.from_iterable(method.batches(weights) for _ in range(epochs)):
        method.fill_gradient(network, batch)
        adam.step()
        for keeper in watching.values():
            keeper.after_step()
        if adam.steps % between_checkpoints and adam.steps < last_step:
            continue
        sound = sample_losses() <= limits
        for run, keeper in list(watching.items()):
            diverged[run] = not sound[run]
            if diverged[run] or keeper.checkpoint(adam.steps / per_epoch):
                del watching[run]
        if not watching:
            break
    return diverged
