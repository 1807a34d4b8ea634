"""A sensor drops out in a share of the rows, and production fills the gaps."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Corruption, Damage, Timeline
from shiftaudit.runtime.arrays import Array, Bools


def _draw(
    channels: Sequence[Channel], random: np.random.Generator, conditions: Conditions
) -> Damage:
    luck = random.random(len(channels[0].values))

    def filled(channel: Channel, lost: Bools) -> Array:
        # What was missing already reaches the model as it does in the clean rows.
        lost = lost & ~channel.feature.missing
        if conditions.timeline is None:
            return channel.replaced(lost, channel.fill)
        return _carried_forward(channel, lost, conditions.timeline)

    return lambda share: [filled(channel, luck < share) for channel in channels]


def _carried_forward(channel: Channel, lost: Bools, timeline: Timeline) -> Array:
    """A gap with no earlier reading in its cluster gets the channel's usual fill."""
    order = timeline.order
    read = ~(lost | channel.feature.missing)[order]
    latest = np.maximum.accumulate(np.where(read, np.arange(len(order)), -1))
    carried = lost[order] & (latest >= timeline.starts)
    values = channel.replaced(lost, channel.fill)
    values[order[carried]] = channel.values[order[latest[carried]]]
    return values


MISSING = Corruption(
    name="missing",
    draw=_draw,
    strengths=(0.01, 0.05, 0.1, 0.25, 0.5, 1.0),
    unit="share",
    suits=lambda channel: True,
)
