"""What a method is given to learn from, and what it hands back."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

import numpy as np

from shiftaudit.models.robust.losses import Loss
from shiftaudit.models.robust.network import Shape
from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints

#: One point of a grid, such as `{"learning_rate": 0.01, "l2": 0.1}`.
Settings: TypeAlias = dict[str, float]
#: Points of a grid that share a first stage of training.
SettingsFamily: TypeAlias = Sequence[Settings]
#: How bad validation predictions are. Lower is better, and later entries break ties.
Badness: TypeAlias = tuple[float, ...]
#: Takes several models' predictions at once, which costs little more than one model's.
Judge: TypeAlias = Callable[[Sequence[Floats]], list[Badness]]

HIDDEN = 64
#: Unless told otherwise, a run takes about this many steps, within these many epochs.
USUAL_STEPS = 3000
FEWEST_EPOCHS, MOST_EPOCHS = 3, 60


class Predictor(Protocol):
    def predict(self, x: Floats) -> Floats:
        """Class probabilities (rows × classes), or a value for each row."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Rows:
    x: Floats
    #: Class codes, or the numbers to predict.
    y: Array
    weights: Floats
    #: Codes from 0. All zero where the groups are unknown.
    groups: Ints
    #: What CORAL aligns: the groups, less any split by label.
    domains: Ints

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints) -> "Rows":
        return Rows(
            x=self.x[rows],
            y=self.y[rows],
            weights=self.weights[rows],
            groups=self.groups[rows],
            domains=self.domains[rows],
        )

    def balanced_weights(self) -> Floats:
        """Weights of mean 1 that give every group the same total."""
        totals = np.bincount(self.groups, self.weights)[self.groups]
        shares = self.weights / np.where(totals > 0, totals, 1)
        balanced: Floats = shares / shares.mean()
        return balanced


@dataclass(frozen=True, slots=True)
class Validation:
    rows: Rows
    judge: Judge

    def badness(self, models: Sequence[Predictor]) -> list[Badness]:
        return self.judge([model.predict(self.rows.x) for model in models])


@dataclass(frozen=True, slots=True, kw_only=True)
class Problem:
    training: Rows
    #: None when there is nothing to choose: the last step is then kept.
    validation: Validation | None
    loss: Loss
    hidden: int
    #: These two follow from the number of rows unless given.
    epochs: int | None = None
    batch_size: int | None = None

    @property
    def shape(self) -> Shape:
        return Shape(self.training.x.shape[1], self.hidden, self.loss.width)

    @property
    def batch_rows(self) -> int:
        rows = len(self.training)
        return min(rows, self.batch_size or (64 if rows < 10_000 else 128))

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self.training) / self.batch_rows)

    @property
    def epoch_count(self) -> int:
        usual = math.ceil(USUAL_STEPS / self.steps_per_epoch)
        return self.epochs or min(max(usual, FEWEST_EPOCHS), MOST_EPOCHS)


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    """One method trained with one choice of settings."""

    settings: Settings
    #: None if training diverged.
    model: Predictor | None
    badness: Badness = ()
    #: What training settled for itself, such as the epoch that was kept.
    found: Settings = field(default_factory=dict)
    #: JTT: which training rows the first model got wrong.
    errors: Bools | None = None
