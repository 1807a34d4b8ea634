"""Gaussian noise on every value."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import MULTIPLES, Conditions, Corruption, Damage


def _draw(channels: Sequence[Channel], random: np.random.Generator, _: Conditions) -> Damage:
    drawn = [(channel, random.standard_normal(channel.values.shape)) for channel in channels]
    return lambda multiple: [c.values + noise * (multiple * c.step) for c, noise in drawn]


NOISE = Corruption(name="noise", draw=_draw, strengths=MULTIPLES, unit="sd")
