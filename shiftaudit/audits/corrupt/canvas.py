"""A shortcut for scikit-learn estimators: one matrix, of which only damaged columns are rewritten.

Copying every column for each call would cost a third as much again as a fast model's predicting.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from shiftaudit.models.base import Fitted
from shiftaudit.models.features import Features
from shiftaudit.models.own import FittedOwn
from shiftaudit.runtime.arrays import Array, Floats

if TYPE_CHECKING:
    import pandas as pd

#: Each thread keeps its own matrix, so a larger table is copied piece by piece instead.
_MOST_VALUES = 32_000_000


@dataclass(frozen=True, slots=True, eq=False)
class Painted(Features):
    """Features whose frame is a read-only matrix rather than a copy."""

    #: Columns x rows.
    matrix: Floats

    def take(self, rows: Array | slice) -> "Painted":
        matrix = self.matrix[:, rows] if isinstance(rows, slice) else self.matrix.take(rows, axis=1)
        columns = (replace(c, values=values) for c, values in zip(self, matrix, strict=True))
        return Painted(tuple(columns), matrix)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.matrix.T, columns=list(self.names), copy=False)


@dataclass(frozen=True, slots=True, eq=False)
class Canvas:
    features: Features
    #: Columns x copies x rows, all clean, and not in use by any thread.
    _spare: list[Floats] = field(default_factory=list)

    @classmethod
    def suiting(cls, fitted: Fitted, features: Features) -> Self | None:
        """Other libraries may write to an array although it is marked read-only."""
        suits = (
            isinstance(fitted, FittedOwn)
            and hasattr(fitted.model, "__sklearn_tags__")
            and set(features.stored.values()) == {"number"}
            and features.rows * len(features.columns) <= _MOST_VALUES
        )
        return cls(features) if suits else None

    @contextmanager
    def painted(self, damaged: Mapping[str, Array], copies: int) -> Iterator[Painted]:
        """`copies` of the rows, one after another, with the damaged columns in place."""
        columns, names = self.features.columns, self.features.names
        matrix = self._clean(copies)
        places = [names.index(name) for name in damaged]
        for place, values in zip(places, damaged.values(), strict=True):
            matrix[place] = values
        matrix.flags.writeable = False
        yield Painted(columns, matrix.reshape(len(columns), -1))
        matrix.flags.writeable = True
        for place in places:
            matrix[place] = columns[place].values
        self._spare.append(matrix)

    def _clean(self, copies: int) -> Floats:
        with suppress(IndexError):
            if (matrix := self._spare.pop()).shape[1] == copies:
                return matrix
        matrix = np.empty((len(self.features.columns), copies, self.features.rows))
        for place, column in enumerate(self.features):
            matrix[place] = column.values
        return matrix
