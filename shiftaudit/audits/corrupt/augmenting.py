"""Training rows with damaged copies added."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median_low

import numpy as np

from shiftaudit.audits.corrupt.corruptions import BUILT_IN
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Corruption
from shiftaudit.audits.corrupt.damaging import draw_damage
from shiftaudit.audits.corrupt.numbers import numbers_in, require_known
from shiftaudit.audits.corrupt.sensors import Sensor
from shiftaudit.audits.corrupt.trials import Trial, require_allowed, suited_sensors
from shiftaudit.models.base import Target
from shiftaudit.models.features import Features, stack
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.seeds import generator

#: Damaged copies for each corruption, beside the one clean copy.
COPIES = 2


def plan_augmentation(
    given: Sequence[str], trials: Sequence[Trial], sensors: Sequence[Sensor]
) -> list[Trial]:
    """Each at the strength given, or at the middle one of its curve."""
    known: Mapping[str, Corruption] = BUILT_IN | {t.corruption.name: t.corruption for t in trials}
    grids = {trial.corruption.name: trial.strengths for trial in trials}
    planned = {}
    for text in (part for each in given for part in re.split(r",(?=\s*[A-Za-z])", each)):
        name, equals, number = (part.strip() for part in text.partition("="))
        require_known(name, known, "--augment")
        corruption = known[name]
        middle = median_low(s for s in grids.get(name, corruption.strengths) if s > 0)
        strengths = numbers_in(number, "--augment") if equals else [middle]
        if len(strengths) > 1 or strengths[0] <= 0:
            raise InputError(f"--augment takes one strength above 0 for {name}, not {number!r}.")
        require_allowed(corruption, strengths, "--augment")
        planned[name] = Trial(corruption, suited_sensors(corruption, sensors), strengths)
    return list(planned.values())


def augment(
    features: Features, target: Target, trials: Sequence[Trial], conditions: Conditions, seed: int
) -> tuple[Features, Target]:
    copies = [features]
    for trial in trials:
        moved = replace(trial, sensors=[_on(features, sensor) for sensor in trial.sensors])
        copies += [_damaged(features, moved, conditions, seed, copy) for copy in range(COPIES)]
    rows = np.arange(features.rows)
    # A model that holds rows apart to validate on must keep a row with its copies.
    together = replace(target, clusters=rows if target.clusters is None else target.clusters)
    return stack(copies), together.take(np.tile(rows, len(copies)))


def _on(features: Features, sensor: Sensor) -> Sensor:
    channels = [replace(each, feature=features[each.feature.name]) for each in sensor.channels]
    return Sensor(sensor.name, channels)


def _damaged(
    features: Features, trial: Trial, conditions: Conditions, seed: int, copy: int
) -> Features:
    damage = draw_damage(trial, conditions, seed, f"augment {copy}")
    values = damage(trial.strengths[0])
    if trial.corruption.systematic:
        # One direction for all rows and sensors would teach the model that direction alone.
        downward = damage(-trial.strengths[0])
        for sensor in trial.sensors:
            random = generator(seed, "direction", trial.corruption.name, sensor.name, copy)
            flipped = random.random(features.rows) < 0.5
            for name in (channel.feature.name for channel in sensor.channels):
                values[name][flipped] = downward[name][flipped]
    return features.with_values(values)
