"""One value for each side, and rows that are numbered across both."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from shiftaudit.models.features import Features, stack
from shiftaudit.runtime.arrays import Ints

Value = TypeVar("Value")


class Sides(NamedTuple, Generic[Value]):
    reference: Value
    current: Value


def split_rows(rows: Ints, reference_rows: int) -> Sides[Ints]:
    """Sorted row numbers that run through the reference and on, as each side's own numbers."""
    boundary = np.searchsorted(rows, reference_rows)
    return Sides(rows[:boundary], rows[boundary:] - reference_rows)


def take_rows(features: Sequence[Features], rows: Ints) -> Features:
    """Such rows of the two sides, as one table."""
    own = split_rows(rows, features[0].rows)
    return stack([side.take(part) for side, part in zip(features, own, strict=True)])
