"""The model under test, asked about damaged copies of the rows in as few calls as is safe."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from shiftaudit.audits.corrupt.canvas import Canvas
from shiftaudit.audits.corrupt.linear import LinearScores
from shiftaudit.models.base import Fitted, ModelError, Output
from shiftaudit.models.features import Features
from shiftaudit.models.linear import FittedLinear
from shiftaudit.models.own import FittedOwn
from shiftaudit.runtime.arrays import Array, Bools, Ints
from shiftaudit.runtime.seeds import generator

#: Rows of the damaged copies, which are numbered one copy after another.
Places: TypeAlias = Ints | slice

#: Values in one call: enough to repay a pipeline's overhead, few enough to bound its memory.
_VALUES_A_CALL = 2_500_000
_FEWEST_ROWS_A_CALL = 2_000
#: Past this share of changed rows, picking them out costs more than it saves.
_MOSTLY = 0.6
_ROWS_TO_PROBE = 1_000


@dataclass(frozen=True, slots=True, eq=False)
class Subject:
    fitted: Fitted
    features: Features
    #: With probabilities only if they are wanted.
    clean: Output
    #: Whether a row's prediction is the same whichever other rows come with it.
    rows_apart: bool
    linear: LinearScores | None
    canvas: Canvas | None

    @classmethod
    def of(cls, fitted: Fitted, features: Features, *, classes: int, adds_gaps: bool) -> Self:
        """`classes` is the number of probabilities wanted for a row, which may be none."""
        output = fitted.predict(features)
        proba = output.proba[:, :classes] if classes and output.proba is not None else None
        apart = not isinstance(fitted, FittedOwn) or (
            # A function may smooth over rows, and any pipeline may fill gaps from other rows.
            hasattr(fitted.model, "predict")
            and not adds_gaps
            and _answers_alike_out_of_context(fitted, features, output)
        )
        linear = LinearScores.of(fitted, features) if isinstance(fitted, FittedLinear) else None
        canvas = Canvas.suiting(fitted, features)
        return cls(fitted, features, Output(output.pred, proba), apart, linear, canvas)

    def focused_on(self, names: Sequence[str]) -> Self:
        """For damage to these columns only."""
        if self.linear is None:
            return self
        fitted, features = self.linear.reduced_to(names)
        return replace(self, fitted=fitted, features=features)

    def answers(self, damaged: Mapping[str, Array], copies: int) -> Output:
        """For the copies one after another. A few columns are `damaged`, as copies x rows."""
        calls = self._calls(damaged, copies)
        if self.canvas is not None:
            # A pipeline that writes to its input fails here, and is given copies below.
            with suppress(ModelError), self.canvas.painted(damaged, copies) as painted:
                return self._patched(copies, calls, painted.take)
        flat = {name: values.reshape(-1, *values.shape[2:]) for name, values in damaged.items()}

        def copied(places: Places) -> Features:
            rows = _in_table(places, self.features.rows)
            return Features(
                tuple(
                    replace(c, values=flat[c.name][places] if c.name in flat else c.values[rows])
                    for c in self.features
                )
            )

        return self._patched(copies, calls, copied)

    def _patched(
        self, copies: int, calls: Sequence[Places], rows_at: Callable[[Places], Features]
    ) -> Output:
        """The clean answers, with new ones at the places that were changed."""
        pred, proba = np.concatenate([self.clean.pred] * copies), self.clean.proba
        proba = None if proba is None else np.concatenate([proba] * copies)
        for places in calls:
            output = self.fitted.predict(rows_at(places))
            pred[places] = output.pred
            if proba is not None and output.proba is not None:
                proba[places] = output.proba[:, : proba.shape[1]]
            elif proba is not None:
                # A function's probabilities read as labels where all of them are 0 or 1.
                proba[places] = output.pred[:, None] == np.arange(proba.shape[1])
        return Output(pred, proba)

    def _calls(self, damaged: Mapping[str, Array], copies: int) -> list[Places]:
        rows, total = self.features.rows, self.features.rows * copies
        if self.rows_apart:
            width = sum(column.values.size for column in self.features) // rows
            step = max(_FEWEST_ROWS_A_CALL, _VALUES_A_CALL // width)
            changed = self._changed(damaged, copies)
            if np.count_nonzero(changed) <= _MOSTLY * total:
                places = np.flatnonzero(changed)
                return [places[start : start + step] for start in range(0, len(places), step)]
        else:
            step = rows
        return [slice(start, min(start + step, total)) for start in range(0, total, step)]

    def _changed(self, damaged: Mapping[str, Array], copies: int) -> Bools:
        differs = np.zeros((copies, self.features.rows), dtype=bool)
        for column in self.features.select(list(damaged)):
            unequal = damaged[column.name] != column.values
            differs |= unequal if unequal.ndim == 2 else unequal.any(axis=2)
            if differs.all():
                break
        return differs


def _in_table(places: Places, rows: int) -> Places:
    """Where places among the copies lie in the table; if possible as a slice, which is free."""
    if not isinstance(places, slice):
        return places % rows
    start, count = places.start % rows, places.stop - places.start
    if start + count <= rows:
        return slice(start, start + count)
    return np.resize(np.roll(np.arange(rows), -start), count)


def _answers_alike_out_of_context(fitted: Fitted, features: Features, whole: Output) -> bool:
    """Tried on a shuffled and untypical few, which upsets any rolling window or batch statistic."""
    count = min(_ROWS_TO_PROBE, features.rows // 2 + 1)
    lowest = np.argpartition(whole.pred, count - 1)[:count]
    probed = generator(0, "probe").permutation(lowest)
    try:
        part = fitted.predict(features.take(probed))
    except ModelError:
        return False
    rounding = 1e-6 * np.ptp(whole.pred)
    if whole.proba is not None and part.proba is not None:
        return part.proba.shape[1:] == whole.proba.shape[1:] and np.allclose(
            part.proba, whole.proba[probed], rtol=0, atol=1e-6
        )
    return np.allclose(part.pred, whole.pred[probed], rtol=0, atol=rounding)
