"""Feature columns as NumPy arrays, ready for any model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints
from shiftaudit.runtime.repeats import fingerprints

if TYPE_CHECKING:
    import pandas as pd

MISSING = -1
MICROSECONDS_A_DAY = 86_400e6


@dataclass(frozen=True, slots=True, eq=False)
class Feature:
    """One column.

    A number is float64 with NaN for missing, a list is rows x width of those, and a category is
    a code into `levels`, or `MISSING`. A time is a number of days since 1970.
    """

    name: str
    kind: Literal["number", "category", "list"]
    values: Array
    levels: tuple[str, ...] = ()
    #: The levels as the table held them, which is how the user's own model knows them.
    originals: tuple[object, ...] = ()
    #: The kind of column that it was read from.
    stored: str = "number"

    @property
    def missing(self) -> Bools:
        if self.kind == "category":
            return np.asarray(self.values == MISSING)
        absent = np.isnan(self.values)
        return np.asarray(absent.all(axis=1) if self.kind == "list" else absent)

    def take(self, rows: Ints | Bools | slice) -> "Feature":
        return replace(self, values=self.values[rows])

    def telling(self) -> Array:
        """Dimensions x rows. A few dimensions of a list tell its rows apart as well as all do."""
        dimensions = np.atleast_2d(self.values.T)
        return dimensions[:: len(dimensions) // 16 + 1]

    def codes_in(self, levels: Sequence[str], unknown: int) -> Ints:
        """The codes into other `levels`. Missing stays `MISSING`."""
        place = {level: code for code, level in enumerate(levels)}
        lookup = np.array([*(place.get(level, unknown) for level in self.levels), MISSING])
        return lookup.astype(np.int32).take(self.values)

    def for_pandas(self) -> Any:
        import pandas as pd

        if self.kind == "list":
            return list(self.values.copy())
        if self.stored == "time":
            return pd.to_datetime(np.round(self.values * MICROSECONDS_A_DAY), unit="us")
        if self.kind == "number":
            return self.values
        originals = self.originals or self.levels
        if self.stored == "category":
            return pd.Categorical.from_codes(self.values, pd.Index(originals))
        cells = np.array([*originals, np.nan], dtype=object).take(self.values)
        return cells.astype(bool) if self.stored == "boolean" and not self.missing.any() else cells


@dataclass(frozen=True, slots=True, eq=False)
class Features:
    """At least one column, all of one length. Nothing here changes an array in place."""

    columns: tuple[Feature, ...]

    def __iter__(self) -> Iterator[Feature]:
        return iter(self.columns)

    def __getitem__(self, name: str) -> Feature:
        return self.columns[self.names.index(name)]

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self)

    @property
    def stored(self) -> dict[str, str]:
        return {column.name: column.stored for column in self}

    def take(self, rows: Ints | Bools | slice) -> "Features":
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        return Features(tuple(column.take(rows) for column in self))

    def select(self, names: Sequence[str]) -> "Features":
        by_name = dict(zip(self.names, self, strict=True))
        return Features(tuple(by_name[name] for name in names))

    def with_values(self, values: Mapping[str, Array]) -> "Features":
        """These features with some columns' values swapped. The other arrays are shared."""
        return Features(
            tuple(replace(c, values=values[c.name]) if c.name in values else c for c in self)
        )

    def numeric_columns(self) -> list[Floats]:
        """Each number, and each dimension of each list, in order."""
        numeric = (column for column in self if column.kind != "category")
        return [values for column in numeric for values in np.atleast_2d(column.values.T)]

    def numbers(self) -> Floats:
        """A new column-major matrix of the numbers and lists, in order."""
        columns = self.numeric_columns()
        return np.array(columns, dtype=float).reshape(len(columns), self.rows).T

    def empty_rows(self) -> Bools:
        """The rows in which every feature is missing."""
        empty = np.ones(self.rows, dtype=bool)
        for column in self:
            empty &= column.missing
            if not empty.any():
                break
        return empty

    def fingerprints(self) -> Array:
        return fingerprints((each for column in self for each in column.telling()), self.rows)

    def to_frame(self) -> "pd.DataFrame":
        """A copy, which a user's model is free to change."""
        import pandas as pd

        if all(column.kind == "number" and column.stored != "time" for column in self):
            return pd.DataFrame(self.numbers(), columns=list(self.names), copy=False)
        return pd.DataFrame({column.name: column.for_pandas() for column in self})


def in_days(times: Array) -> Floats:
    """Days since 1970, with NaN for a missing time."""
    return np.asarray((times - np.datetime64(0, "us")) / np.timedelta64(1, "D"))


def stack(parts: Sequence[Features]) -> Features:
    """The rows of several parts whose columns and levels agree."""
    return Features(
        tuple(
            replace(same[0], values=np.concatenate([column.values for column in same]))
            for same in zip(*parts, strict=True)
        )
    )
