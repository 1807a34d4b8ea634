"""Damaged values for a trial's columns."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from shiftaudit.audits.corrupt.corruptions.base import Conditions
from shiftaudit.audits.corrupt.trials import Trial
from shiftaudit.runtime.arrays import Array, Floats
from shiftaudit.runtime.seeds import generator


def draw_damage(
    trial: Trial, conditions: Conditions, seed: int, draw: str | int
) -> Callable[[float], dict[str, Array]]:
    """From a strength to the damaged columns. A sensor's luck is the same alone and with others."""
    corruption, channels = trial.corruption, trial.channels
    damages = [
        corruption.draw(
            sensor.channels, generator(seed, corruption.name, sensor.name, draw), conditions
        )
        for sensor in trial.sensors
    ]

    def damaged(strength: float) -> dict[str, Array]:
        columns = (values for damage in damages for values in damage(strength))
        return {
            channel.feature.name: channel.clipped(values) if conditions.clip else values
            for channel, values in zip(channels, columns, strict=True)
        }

    return damaged


def bundled(copies: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Each damaged column as copies x rows."""
    if len(copies) == 1:
        return {name: values[None] for name, values in copies[0].items()}
    return {name: np.array([copy[name] for copy in copies]) for name in copies[0]}


def shares_outside(trial: Trial, damaged: Mapping[str, Array], copies: int) -> Floats:
    """Of each copy's numbers, those that the damage took out of the training range."""
    numeric = [channel for channel in trial.channels if channel.extent is not None]
    pushed = [channel.pushed_outside(damaged[channel.feature.name]) for channel in numeric]
    values = sum(channel.values.size for channel in numeric)
    return np.sum(pushed, axis=0) / values if numeric else np.full(copies, np.nan)
