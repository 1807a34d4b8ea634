"""Lets the methods that only weigh rows train any scikit-learn estimator."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np

from shiftaudit.models.robust.losses import Squared
from shiftaudit.models.robust.problem import Run, Settings
from shiftaudit.models.robust.trainer import Learner, Method
from shiftaudit.runtime.arrays import Floats, Ints

#: What one of JTT's first epochs is to a boosted model.
ROUNDS_PER_EPOCH = 5


@dataclass(frozen=True, slots=True)
class Wrapped:
    """A fitted estimator that predicts as a network does."""

    estimator: Any
    #: 0 for regression.
    classes: int

    def predict(self, x: Floats) -> Floats:
        if not self.classes:
            return np.asarray(self.estimator.predict(x), dtype=float)
        if not hasattr(self.estimator, "predict_proba"):
            return self.certain(self.estimator.predict(x))
        probabilities = np.zeros((x.shape[0], self.classes))
        probabilities[:, self.estimator.classes_] = self.estimator.predict_proba(x)
        return probabilities

    def certain(self, codes: Ints) -> Floats:
        return np.eye(self.classes)[codes]


@dataclass(frozen=True)
class WrappingLearner(Learner):
    estimator: Any

    def fit(self, method: type[Method], stack: Sequence[Settings], weights: Floats) -> list[Run]:
        return [self.judged(one, self._fitted(own), {}) for one, own in zip(stack, cycle(weights))]

    def early_predictions(self, settings: Settings, epochs: int) -> Floats:
        rows = self.problem.training
        model = self._fitted(rows.weights)
        if not hasattr(model.estimator, "staged_predict"):
            return model.predict(rows.x)
        # Boosted to the end, a model gets few training rows wrong.
        stages = islice(model.estimator.staged_predict(rows.x), epochs * ROUNDS_PER_EPOCH)
        return model.certain(deque(stages, maxlen=1)[0])

    def _fitted(self, weights: Floats) -> Wrapped:
        from sklearn.base import clone

        rows, loss = self.problem.training, self.problem.loss
        estimator = clone(self.estimator)
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=self.seed)
        # Even equal weights make boosting several times as slow.
        relative = weights / weights.mean() if np.ptp(weights) else None
        estimator.fit(rows.x, rows.y, sample_weight=relative)
        return Wrapped(estimator, 0 if isinstance(loss, Squared) else max(2, loss.width))
