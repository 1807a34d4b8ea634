"""Outliers, upward or downward, in a share of the rows."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Corruption, Damage


def _draw(
    channels: Sequence[Channel], random: np.random.Generator, conditions: Conditions
) -> Damage:
    luck = random.random(len(channels[0].values))
    drawn = []
    for channel in channels:
        signs = 2 * random.integers(2, size=channel.values.shape, dtype=np.int8) - 1
        drawn.append((channel, channel.values + signs * (conditions.spike_size * channel.sd)))
    return lambda share: [channel.replaced(luck < share, spiked) for channel, spiked in drawn]


SPIKE = Corruption(name="spike", draw=_draw, strengths=(0.01, 0.02, 0.05, 0.1, 0.25), unit="share")
