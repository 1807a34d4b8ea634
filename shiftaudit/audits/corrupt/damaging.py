"""Damaged values for a trial's columns."""

from collections.abc import Callable

from shiftaudit.audits.corrupt.corruptions.base import Conditions
from shiftaudit.audits.corrupt.trials import Trial
from shiftaudit.runtime.arrays import Array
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


def share_outside(trial: Trial, damaged: dict[str, Array]) -> float | None:
    numeric = [channel for channel in trial.channels if channel.extent is not None]
    if not numeric:
        return None
    pushed = sum(channel.pushed_outside(damaged[channel.feature.name]) for channel in numeric)
    return pushed / sum(channel.values.size for channel in numeric)
