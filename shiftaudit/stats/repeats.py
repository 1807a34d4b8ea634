"""Working out once what many small groups have in common."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints


def distinct_rows(columns: Sequence[Array]) -> tuple[Floats, Ints]:
    """The columns without repeated rows, and where each row now is. NaN equals NaN."""
    table = np.array(np.broadcast_arrays(*columns), float).reshape(len(columns), -1)
    bits = table.view(np.uint64)
    # Sorting by a hash brings equal rows together, many times as fast as sorting by each column.
    mixed = np.zeros(bits.shape[1], np.uint64)
    for column in bits:
        mixed = (mixed ^ column ^ (column >> 32)) * np.uint64(0x9E3779B97F4A7C15)
    order = mixed.argsort()
    ordered, begins = bits.take(order, axis=1), np.ones(len(order), bool)
    begins[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    places = np.empty(len(order), np.intp)
    places[order] = np.cumsum(begins) - 1
    return table.take(order[begins], axis=1), places.reshape(np.broadcast(*columns).shape)
