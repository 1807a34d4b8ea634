"""Outliers, upward or downward, in a share of the rows."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Corruption, Damage
from shiftaudit.runtime.arrays import Bools, Floats, Ints


def _draw(
    channels: Sequence[Channel], random: np.random.Generator, conditions: Conditions
) -> Damage:
    luck = random.random(len(channels[0].values))
    upward = [random.integers(2, size=channel.values.shape, dtype=bool) for channel in channels]

    def spiked(channel: Channel, up: Bools, hit: Ints) -> Floats:
        values = channel.values.copy()
        values[hit] += np.where(up[hit], 1, -1) * (conditions.spike_size * channel.sd)
        return values

    def damage(share: float) -> list[Floats]:
        hit = np.flatnonzero(luck < share)
        return [spiked(channel, up, hit) for channel, up in zip(channels, upward, strict=True)]

    return damage


SPIKE = Corruption(name="spike", draw=_draw, strengths=(0.01, 0.02, 0.05, 0.1, 0.25), unit="share")
