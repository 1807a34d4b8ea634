"""Rows that are copies of one another, and so are one piece of evidence."""

from collections.abc import Iterator

import numpy as np

from shiftaudit.audits.pairs.sides import Sides, take_rows
from shiftaudit.models.features import Features
from shiftaudit.runtime.arrays import Array, Bools, Ints

#: A number column with this many values is taken for a measurement, which chance does not repeat.
FEWEST_CONTINUOUS_VALUES = 30
#: A row that fills more of a table than this may be a placeholder, such as -999.
LARGEST_SHARE_OF_COPIES = 0.05


def find_copies(features: Sides[Features], is_current: Bools) -> Ints | None:
    """For each row, the first row that it is a copy of, or itself. None if there are no copies.

    A row that repeats on both sides is a common value, like a dry day's rainfall, not a copy.
    """
    prints = np.concatenate([side.fingerprints() for side in features])
    ordered = np.sort(prints)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    _, first, kind = np.unique(prints, return_index=True, return_inverse=True)
    first_of_row = first[kind]
    counts = np.array(
        [np.bincount(first_of_row[side], minlength=len(kind)) for side in (~is_current, is_current)]
    )
    repeated = np.flatnonzero(counts.sum(axis=0) > 1)
    glance = take_rows(features, np.sort(first[:: len(first) // 2_000 + 1]))
    measured, fractional = np.zeros((2, len(repeated)), dtype=int)
    for usual, held in zip(_numbers(glance), _numbers(take_rows(features, repeated)), strict=True):
        if len(np.unique(usual)) >= FEWEST_CONTINUOUS_VALUES:
            measured += ~np.isnan(held)
            fractional += held % 1 > 0
    share = (counts[:, repeated] / counts.sum(axis=1, keepdims=True)).max(axis=0)
    placeholder = (share > LARGEST_SHARE_OF_COPIES) & (fractional < 2)
    common = counts[:, repeated].min(axis=0) > 1
    copied = np.zeros(len(kind), dtype=bool)
    copied[repeated] = (measured > 0) & ~placeholder & ~common
    if not copied.any():
        return None
    return np.where(copied[first_of_row], first_of_row, np.arange(len(kind)))


def _numbers(features: Features) -> Iterator[Array]:
    return (each for column in features if column.kind != "category" for each in column.telling())
