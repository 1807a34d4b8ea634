"""The user's own corruption: a function of a sensor's columns, a strength and a generator."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Corruption, Damage
from shiftaudit.models.base import blaming_model
from shiftaudit.models.features import Features
from shiftaudit.runtime.arrays import Floats


def own_corruption(name: str, function: Callable[..., Any]) -> Corruption:
    return Corruption(
        name=name,
        draw=partial(_draw, name, function),
        strengths=(0.1, 0.25, 0.5, 0.75, 1.0),
        unit="own",
        suits=lambda channel: channel.feature.stored == "number",
    )


def _draw(
    name: str,
    function: Callable[..., Any],
    channels: Sequence[Channel],
    random: np.random.Generator,
    _: Conditions,
) -> Damage:
    clean = Features(tuple(channel.feature for channel in channels))

    def damage(strength: float) -> list[Floats]:
        frame = clean.to_frame()
        with blaming_model(f"The corruption {name} failed"):
            # Each strength starts from the same state, and so gets the same draws.
            damaged = function(frame, strength, deepcopy(random))
            if hasattr(damaged, "columns"):
                damaged = damaged[list(clean.names)]
            values = np.array(damaged, dtype=float)
            if values.shape != (clean.rows, len(channels)):
                raise ValueError("it must return a frame of the shape that it was given")
            if np.isinf(values).any():
                raise ValueError("it returned an infinite value")
        return list(values.T)

    return damage
