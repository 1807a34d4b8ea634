"""Just Train Twice (Liu et al. 2021): train again, with more weight on a first model's errors."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from shiftaudit.models.robust.problem import Run, Settings, SettingsFamily
from shiftaudit.models.robust.trainer import Grid, Learner, Method
from shiftaudit.runtime.arrays import Bools, Floats
from shiftaudit.runtime.errors import InputError

#: As an `upweight`: whatever gives the errors as much weight as all the other rows.
BALANCED = 0
NO_ERRORS = (
    "JTT's first model gets every training row right, which leaves no errors to weigh. "
    "Stop it earlier or regularise it more."
)


def jtt_weights(labels: ArrayLike, predictions: ArrayLike, *, upweight: float = BALANCED) -> Floats:
    """Row weights for JTT's second model: `upweight` where the first was wrong, and 1 elsewhere.

    `predictions` are the classes that a briefly trained model gives its own training rows. By
    default its errors get as much weight in all as the other rows.

    >>> jtt_weights([0, 1, 1, 1], [0, 1, 1, 0])
    array([1., 1., 1., 3.])
    """
    truth, predicted = np.asarray(labels), np.asarray(predictions)
    if truth.ndim != 1 or truth.shape != predicted.shape:
        raise InputError(
            f"jtt_weights takes one label and one predicted class for each row, not shapes "
            f"{truth.shape} and {predicted.shape}."
        )
    if not 0 <= upweight < np.inf:
        raise InputError(f"jtt_weights takes a positive upweight, not {upweight!r}.")
    errors = truth != predicted
    if errors.all() or (predicted.dtype.kind == "f" and np.any(predicted % 1)):
        raise InputError("jtt_weights takes predicted classes, spelled as the labels, not scores.")
    if not errors.any():
        raise InputError(NO_ERRORS)
    return np.where(errors, _upweight(errors, upweight), 1.0)


def _upweight(errors: Bools, given: float) -> float:
    wrong = int(errors.sum())
    return given or max(1.0, (len(errors) - wrong) / wrong if wrong else 1.0)


class Jtt(Method):
    name = "jtt"
    grid: ClassVar[Grid] = {"first_epochs": (2, 1, 5, 15), "upweight": (BALANCED, 5, 20, 50)}
    late_settings = ("upweight",)
    for_worst_group = True
    for_regression = False

    @classmethod
    def runs(cls, learner: Learner, families: Sequence[SettingsFamily]) -> Iterator[Run]:
        rows = learner.problem.training
        stack: list[Settings] = []
        stages: list[tuple[Bools, float]] = []
        for family in families:
            first = learner.early_predictions(family[0], int(family[0]["first_epochs"]))
            if first is None:
                yield from (Run(settings=settings, model=None) for settings in family)
                continue
            errors = first.argmax(axis=1) != rows.y
            stack += family
            stages += [(errors, _upweight(errors, settings["upweight"])) for settings in family]
        if not stack:
            return
        weights = rows.weights * [np.where(errors, upweight, 1.0) for errors, upweight in stages]
        for run, (errors, upweight) in zip(learner.fit(cls, stack, weights), stages, strict=True):
            yield replace(run, found={"upweight": upweight} | run.found, errors=errors)
