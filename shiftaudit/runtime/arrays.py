"""The kinds of array that pass between layers, and division that admits 0 / 0."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]


def ratio(top: Array, bottom: Array, otherwise: float = np.nan) -> Floats:
    """`top / bottom` where `bottom` is positive."""
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise, dtype=float)
    np.divide(top, bottom, out=quotient, where=bottom > 0)
    return quotient
