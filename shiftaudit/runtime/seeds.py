"""Random streams that depend on the seed and their purpose, never on the order of work."""

from zlib import crc32

import numpy as np


def generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """An independent stream for one purpose, such as `generator(seed, "noise", repeat)`."""
    return np.random.default_rng([seed, *(crc32(str(part).encode()) for part in purpose)])
