"""The one training loop. A method decides which rows it sees and what their gradient is."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from shiftaudit.models.robust.adam import Adam
from shiftaudit.models.robust.averaging import BestCheckpoint, LastStep, Swa, Swad
from shiftaudit.models.robust.network import Network, Shape
from shiftaudit.models.robust.problem import Predictor, Problem, Run, Settings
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

    The class says how a method is run, and an instance holds the state of one run.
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
    def runs(cls, learner: "Learner", family: Sequence[Settings]) -> Iterator[Run]:
        """Train with each of these settings, which differ only in `late_settings`."""
        for settings in family:
            yield learner.fit(cls, settings, cls.row_weights(learner.problem))

    @classmethod
    def row_weights(cls, problem: Problem) -> Floats:
        return problem.training.weights

    def __init__(self, problem: Problem, settings: Settings, rng: np.random.Generator) -> None:
        self.problem = problem
        self.rows = problem.training
        self.settings = settings
        self.rng = rng

    def batches(self, weights: Floats) -> Ints:
        """One epoch, as steps × rows. Weights act through how often a row is drawn.

        Evenly spaced draws visit each row as nearly its due number of times as can be.
        """
        shape = self.problem.steps_per_epoch, self.problem.batch_rows
        count = shape[0] * shape[1]
        edges = np.cumsum(weights)
        draws = (np.arange(count) + self.rng.random()) * (edges[-1] / count)
        return self.rng.permutation(np.searchsorted(edges[:-1], draws, "right")).reshape(shape)

    def fill_gradient(self, network: Network, batch: Ints) -> None:
        x, y = self.rows.x.take(batch, axis=0), self.rows.y[batch]
        embedded = network.embed(x)
        outputs = network.head(embedded)
        slopes = network.loss.slopes(outputs, y)
        slopes *= self.shares(outputs, batch)
        network.backward(x, embedded, slopes, self.penalty_slopes(embedded))

    def shares(self, outputs: Floats, batch: Ints) -> Floats | float:
        """Each row's share of the batch's loss, as a column."""
        return 1 / len(batch)

    def penalty_slopes(self, embedded: Floats) -> Floats | None:
        """The derivative of any penalty on the hidden units."""
        return None

    def losses(self, outputs: Floats, batch: Ints) -> Floats:
        return self.problem.loss.values(outputs, self.rows.y[batch])


@dataclass(frozen=True)
class Learner(ABC):
    """What a method trains: the network below, or another library's estimator."""

    problem: Problem
    seed: int

    @abstractmethod
    def fit(self, method: type[Method], settings: Settings, weights: Floats) -> Run: ...

    @abstractmethod
    def early_predictions(self, settings: Settings, epochs: int) -> Floats | None:
        """What a briefly trained plain model says of the training rows; None if it diverged."""

    def judged(self, settings: Settings, model: Predictor, found: Settings) -> Run:
        validation = self.problem.validation
        badness = validation.judge(model.predict(validation.rows.x)) if validation else ()
        return Run(settings=settings, model=model, badness=badness, found=found)


@dataclass(frozen=True)
class NetworkLearner(Learner):
    keep: Keep = "best"

    grid: ClassVar[Grid] = {"learning_rate": (1e-2, 1e-3), "l2": (1e-2, 1e-4, 1e-1)}

    def fit(self, method: type[Method], settings: Settings, weights: Floats) -> Run:
        rng = generator(self.seed, "train")
        keeper = self._keeper(fresh_network(self.problem, rng))
        if not descend(method(self.problem, settings, rng), weights, keeper):
            return Run(settings=settings, model=None)
        parameters, found = keeper.kept()
        return self.judged(settings, keeper.network.at(parameters), found)

    def early_predictions(self, settings: Settings, epochs: int) -> Floats | None:
        rng = generator(self.seed, "first model")
        network, rows = fresh_network(self.problem, rng), self.problem.training
        sound = descend(
            Method(self.problem, settings, rng), rows.weights, LastStep(network, epochs)
        )
        return network.predict(rows.x) if sound else None

    def _keeper(self, network: Network) -> LastStep:
        epochs, validation = self.problem.epoch_count, self.problem.validation
        if self.keep == "swa":
            return Swa(network, epochs)
        if self.keep == "last" or validation is None:
            return LastStep(network, epochs)
        return (Swad if self.keep == "swad" else BestCheckpoint)(network, epochs, validation)


def fresh_network(problem: Problem, rng: np.random.Generator) -> Network:
    shape = Shape(problem.training.x.shape[1], problem.hidden, problem.loss.width)
    return Network.fresh(shape, problem.loss, rng)


@np.errstate(all="ignore")  # Overflow is looked for at each checkpoint.
def descend(method: Method, weights: Floats, keeper: LastStep) -> bool:
    """Train the keeper's network in place. False if it diverged."""
    network, per_epoch = keeper.network, method.problem.steps_per_epoch
    adam = Adam(network, method.settings["learning_rate"], method.settings["l2"])
    last_step = keeper.epochs * per_epoch
    between_checkpoints = max(1, min(per_epoch, last_step // keeper.fewest_checkpoints))
    sample = method.rows.take(method.batches(weights).ravel()[:SAMPLE_ROWS])
    limit = DIVERGED_GROWTH * max(network.mean_loss(sample.x, sample.y), 1.0)
    for _ in range(keeper.epochs):
        for batch in method.batches(weights):
            method.fill_gradient(network, batch)
            adam.step()
            keeper.after_step()
            if adam.steps % between_checkpoints and adam.steps < last_step:
                continue
            if not network.mean_loss(sample.x, sample.y) <= limit:
                return False
            if keeper.checkpoint(adam.steps / per_epoch):
                return True
    return True
