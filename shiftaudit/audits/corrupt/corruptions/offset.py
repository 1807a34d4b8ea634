"""A sensor that reads high or low by a fixed amount."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import MULTIPLES, Conditions, Corruption, Damage


def _draw(channels: Sequence[Channel], random: np.random.Generator, _: Conditions) -> Damage:
    return lambda multiple: [channel.values + multiple * channel.step for channel in channels]


OFFSET = Corruption(name="offset", draw=_draw, strengths=MULTIPLES, unit="sd", systematic=True)
