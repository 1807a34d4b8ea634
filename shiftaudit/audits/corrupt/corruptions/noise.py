"""Gaussian noise on every value."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import MULTIPLES, Conditions, Corruption, Damage


def _draw(channels: Sequence[Channel], random: np.random.Generator, _: Conditions) -> Damage:
    # Single precision halves what a draw for every feature at once holds in memory.
    drawn = [(c, random.standard_normal(c.values.shape, np.float32)) for c in channels]
    return lambda multiple: [
        c.values + np.multiply(noise, multiple * c.step, dtype=float) for c, noise in drawn
    ]


NOISE = Corruption(name="noise", draw=_draw, strengths=MULTIPLES, unit="sd")
