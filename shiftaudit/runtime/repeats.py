"""Finding the rows of numbers that repeat."""

from collections.abc import Iterable, Sequence

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def fingerprints(columns: Iterable[Array], rows: int) -> Array:
    """A number for each row, which only its copies share."""
    prints = np.zeros(rows, dtype=np.uint64)
    for values in columns:
        prints ^= values.astype(np.float64, copy=False).view(np.uint64)
        prints *= _MIXER
        prints ^= prints >> np.uint64(32)
    return prints


def distinct_rows(columns: Sequence[Array]) -> tuple[Floats, Ints]:
    """The columns without repeated rows, and where each row now is. NaN equals NaN."""
    table = np.array(np.broadcast_arrays(*columns), float).reshape(len(columns), -1)
    bits = table.view(np.uint64)
    # Sorting by a hash brings equal rows together, many times as fast as sorting by each column.
    order = fingerprints(table, table.shape[1]).argsort()
    ordered, begins = bits.take(order, axis=1), np.ones(len(order), bool)
    begins[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    places = np.empty(len(order), np.intp)
    places[order] = np.cumsum(begins) - 1
    return table.take(order[begins], axis=1), places.reshape(np.broadcast(*columns).shape)
