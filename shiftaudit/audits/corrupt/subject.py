"""The model under test, asked about damaged copies of the rows in as few calls as is safe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.audits.corrupt.linear import LinearScores
from shiftaudit.models.base import Fitted, ModelError, Output
from shiftaudit.models.features import Features
from shiftaudit.models.linear import FittedLinear
from shiftaudit.models.own import FittedOwn
from shiftaudit.runtime.arrays import Array, Ints
from shiftaudit.runtime.seeds import generator

#: Values in one call: enough to repay a pipeline's overhead, few enough to stay in the cache.
_VALUES_A_CALL = 1_000_000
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
        return cls(fitted, features, Output(output.pred, proba), apart, linear)

    def focused_on(self, names: Sequence[str]) -> Self:
        """For damage to these columns only."""
        if self.linear is None:
            return self
        fitted, features = self.linear.reduced_to(names)
        return replace(self, fitted=fitted, features=features)

    def answers(self, copies: Sequence[Mapping[str, Array]]) -> Output:
        """For the copies one after another. Each holds new values for the same few columns."""
        rows = self.features.rows
        damaged = {name: _joined([copy[name] for copy in copies]) for name in copies[0]}
        changed = np.concatenate(
            [self._changed(copy) + place * rows for place, copy in enumerate(copies)]
        )
        pred = np.concatenate([self.clean.pred] * len(copies))
        proba = self.clean.proba
        proba = None if proba is None else np.concatenate([proba] * len(copies))
        step = self._rows_a_call()
        for start in range(0, len(changed), step):
            places = changed[start : start + step]
            here, there = _selections(places, rows)
            given = self.features.take(there).with_values({n: x[here] for n, x in damaged.items()})
            output = self.fitted.predict(given)
            pred[here] = output.pred
            if proba is not None:
                classes = proba.shape[1]
                # A function's probabilities read as labels where all of them are 0 or 1.
                certain = output.pred[:, None] == np.arange(classes)
                proba[here] = certain if output.proba is None else output.proba[:, :classes]
        return Output(pred, proba)

    def _changed(self, copy: Mapping[str, Array]) -> Ints:
        rows = self.features.rows
        if not self.rows_apart:
            return np.arange(rows)
        differs = np.zeros(rows, dtype=bool)
        for column in self.features.select(list(copy)):
            unequal = copy[column.name] != column.values
            differs |= unequal if unequal.ndim == 1 else unequal.any(axis=1)
            if np.count_nonzero(differs) > _MOSTLY * rows:
                return np.arange(rows)
        return np.flatnonzero(differs)

    def _rows_a_call(self) -> int:
        rows = self.features.rows
        if not self.rows_apart:
            return rows
        width = sum(column.values.size for column in self.features) // rows
        return max(_FEWEST_ROWS_A_CALL, _VALUES_A_CALL // width)


def _joined(parts: Sequence[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _selections(places: Ints, rows: int) -> tuple[Ints | slice, Ints | slice]:
    """Where these rows are among the copies and in the table; as slices, which copy nothing."""
    first, count = int(places[0]), len(places)
    if places[-1] - first + 1 != count:
        return places, places % rows
    start = first % rows
    there = slice(start, start + count) if start + count <= rows else places % rows
    return slice(first, first + count), there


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
