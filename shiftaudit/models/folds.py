"""Predictions for rows that the model was not fitted on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.models import linear_folds
from shiftaudit.models.base import Model, ModelError, Output, Target
from shiftaudit.models.features import Features
from shiftaudit.models.linear import Linear
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.combinations import stable_order
from shiftaudit.runtime.parallel import Workers


@dataclass(frozen=True, slots=True, eq=False)
class _Refit:
    model: Model
    features: Features
    target: Target
    #: A quicker way to the same answer, which may decline a fold.
    shortcut: Callable[[Ints], Output | None] | None

    def __call__(self, held: Ints) -> Output | ModelError:
        try:
            output = (self.shortcut and self.shortcut(held)) or self._afresh(held)
        except ModelError as error:
            return error
        return output if self.target.wants_proba else replace(output, proba=None)

    def _afresh(self, held: Ints) -> Output:
        training = np.delete(np.arange(self.features.rows), held)
        fitted = self.model.fit(self.features.take(training), self.target.take(training))
        return fitted.predict(self.features.take(held))


def predict_held_out(
    model: Model, features: Features, target: Target, held: Sequence[Ints], workers: Workers
) -> Iterator[Output | ModelError]:
    """For each set of rows, what the model says of them when fitted on all the others."""
    refit = _Refit(model, features, target, _shortcut(model, features, target))
    # Starting processes takes longer than a few small fits do.
    processes = model.holds_gil and features.rows * len(held) > 20_000
    return workers.map(refit, held, label=f"Fitting {model.name}", processes=processes)


def out_of_fold(
    model: Model, features: Features, target: Target, folds: Ints, workers: Workers
) -> Output:
    """Each row's prediction by a fit on the other folds. A fit that fails raises."""
    held = rows_by_code(folds)
    outputs = []
    for output in list(predict_held_out(model, features, target, held, workers)):
        if isinstance(output, ModelError):
            raise output
        outputs.append(output)
    return joined(outputs, held)[1]


def rows_by_code(codes: Ints) -> list[Ints]:
    """The rows of each code that occurs, in order."""
    sizes = np.bincount(codes)
    return np.split(stable_order(codes, len(sizes)), np.cumsum(sizes[sizes > 0])[:-1])


def joined(outputs: Sequence[Output], held: Sequence[Ints]) -> tuple[Ints, Output]:
    """The rows of several folds, and their outputs, in the table's order."""
    rows = np.concatenate(held)
    order = np.argsort(rows, kind="stable")
    pred = np.concatenate([output.pred for output in outputs])[order]
    probas = [output.proba for output in outputs if output.proba is not None]
    proba = np.concatenate(probas)[order] if len(probas) == len(outputs) else None
    return rows[order], Output(pred, proba)


def _shortcut(
    model: Model, features: Features, target: Target
) -> Callable[[Ints], Output | None] | None:
    if not (isinstance(model, Linear) and linear_folds.suits(features)):
        return None
    from threadpoolctl import threadpool_limits

    # As in the folds themselves: a threaded BLAS would make the numbers depend on the machine.
    with threadpool_limits(1):
        if target.classes:
            return linear_folds.LogisticFolds(features, target)
        return linear_folds.RidgeFolds(features, target)
