"""A typed 0.1 and the 0.10000000149 that float32 makes of it are the same number."""

import numpy as np
import pyarrow as pa


def as_single(number: float) -> float:
    """What is left of a number once it has been saved as float32, if it is in range."""
    return float(np.float32(number)) if abs(number) < 1e38 else number


def as_stored(number: float, kind: pa.DataType) -> float:
    """A number as a column of this type would hold it."""
    return as_single(number) if kind == pa.float32() else number


def as_typed(number: float) -> float:
    """The short number that a float32 stands for. A whole one is exact as it is."""
    is_single = not number.is_integer() and as_single(number) == number
    return float(str(np.float32(number))) if is_single else number
