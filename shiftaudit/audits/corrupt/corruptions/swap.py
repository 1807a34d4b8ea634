"""A wrong category in a share of the rows, each of the others being as likely."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Corruption, Damage


def _draw(channels: Sequence[Channel], random: np.random.Generator, _: Conditions) -> Damage:
    luck = random.random(len(channels[0].values))
    drawn = []
    for channel in channels:
        levels = len(channel.feature.levels)
        other = (channel.values + random.integers(1, levels, len(luck), dtype=np.int32)) % levels
        drawn.append((channel, channel.replaced(~channel.feature.missing, other)))
    return lambda share: [channel.replaced(luck < share, wrong) for channel, wrong in drawn]


SWAP = Corruption(
    name="swap",
    draw=_draw,
    strengths=(0.01, 0.05, 0.1, 0.25, 0.5),
    unit="share",
    suits=lambda channel: len(channel.feature.levels) > 1,
)
