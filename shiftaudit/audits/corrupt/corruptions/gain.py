"""A sensor that reads high or low in proportion to the value."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Corruption, Damage, is_numeric


def _draw(channels: Sequence[Channel], random: np.random.Generator, _: Conditions) -> Damage:
    return lambda error: [channel.values * (1 + error) for channel in channels]


def _has_a_zero(channel: Channel) -> bool:
    return is_numeric(channel) and channel.feature.stored != "time"


GAIN = Corruption(
    name="gain",
    draw=_draw,
    strengths=(0.01, 0.05, 0.1, 0.25, 0.5),
    unit="relative",
    suits=_has_a_zero,
    systematic=True,
)
