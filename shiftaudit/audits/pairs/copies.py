"""Rows that are copies of one another, and so are one piece of evidence."""

from collections.abc import Iterator

import numpy as np

from shiftaudit.models.features import Features
from shiftaudit.runtime.arrays import Array, Bools, Ints

#: A number column with this many values is taken for a measurement, which chance does not repeat.
FEWEST_CONTINUOUS_VALUES = 30
#: A row that fills more of a table than this may be a placeholder, such as -999.
LARGEST_SHARE_OF_COPIES = 0.05
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_copies(features: Features, is_current: Bools) -> Ints | None:
    """For each row, the first row that it is a copy of, or itself. None if there are no copies.

    A row that repeats on both sides is a common value, like a dry day's rainfall, not a copy.
    """
    prints = _fingerprints(features)
    ordered = np.sort(prints)
    if (ordered[1:] != ordered[:-1]).all():
        return None
    _, first, kind = np.unique(prints, return_index=True, return_inverse=True)
    counts = np.array(
        [np.bincount(kind[side], minlength=len(first)) for side in _sides(is_current)]
    )
    repeated = np.flatnonzero(counts.sum(axis=0) > 1)
    measured, fractional = np.zeros((2, len(repeated)), dtype=int)
    spread_out = first[:: len(first) // 2_000 + 1]
    for values in _columns(features, numbers_only=True):
        if len(np.unique(values[spread_out])) >= FEWEST_CONTINUOUS_VALUES:
            held = values[first[repeated]]
            measured += ~np.isnan(held)
            fractional += held % 1 > 0
    share = (counts / counts.sum(axis=1, keepdims=True)).max(axis=0)[repeated]
    placeholder = (share > LARGEST_SHARE_OF_COPIES) & (fractional < 2)
    common = (counts[:, repeated].min(axis=0) > 1) & (fractional < 2)
    copied = np.zeros(len(first), dtype=bool)
    copied[repeated] = (measured > 0) & ~placeholder & ~common
    return np.where(copied[kind], first[kind], np.arange(len(kind))) if copied.any() else None


def _sides(is_current: Bools) -> tuple[Bools, Bools]:
    return ~is_current, is_current


def _columns(features: Features, *, numbers_only: bool = False) -> Iterator[Array]:
    for column in features:
        if column.kind == "list":
            yield from column.values.T[:: column.values.shape[1] // 16 + 1]
        elif column.kind == "number" or not numbers_only:
            yield column.values


def _fingerprints(features: Features) -> Array:
    prints = np.zeros(features.rows, dtype=np.uint64)
    for values in _columns(features):
        prints ^= values.astype(np.float64, copy=False).view(np.uint64)
        prints *= _MIXER
        prints ^= prints >> np.uint64(32)
    return prints
