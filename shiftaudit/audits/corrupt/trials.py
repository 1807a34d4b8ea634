"""The curves to be traced: each corruption, on each sensor and on all of them, at its strengths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.corruptions import BUILT_IN, find_corruptions
from shiftaudit.audits.corrupt.corruptions.base import Corruption
from shiftaudit.audits.corrupt.numbers import by_corruption, gated_strengths
from shiftaudit.audits.corrupt.sensors import Sensor
from shiftaudit.options.corrupt import CorruptOptions
from shiftaudit.results.corrupt import Unit
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing


@dataclass(frozen=True, slots=True)
class Trial:
    corruption: Corruption
    #: With only the channels that the corruption suits.
    sensors: Sequence[Sensor]
    #: Rising, and without 0.
    strengths: Sequence[float]
    up_to: float | None = None

    @property
    def channels(self) -> list[Channel]:
        return [channel for sensor in self.sensors for channel in sensor.channels]

    @property
    def unit(self) -> Unit:
        specified = {channel.spec is not None for channel in self.channels}
        if self.corruption.unit != "sd" or specified == {False}:
            return self.corruption.unit
        return "spec" if specified == {True} else "spec or sd"


def plan_trials(
    sensors: Sequence[Sensor], options: CorruptOptions
) -> tuple[list[Trial], list[str]]:
    """The trials, and notes for the report."""
    named = () if options.corruption == ("all",) else options.corruption
    corruptions = find_corruptions(named) or {
        name: corruption
        for name, corruption in BUILT_IN.items()
        if any(corruption.suits(channel) for sensor in sensors for channel in sensor.channels)
    }
    grids, notes = _grids(corruptions, options)
    gated = gated_strengths(options.up_to, corruptions, same_units=len(corruptions) == 1)
    trials = []
    for name, corruption in corruptions.items():
        strengths = set(grids[name])
        if up_to := gated[name]:
            require_allowed(corruption, [up_to], "--up-to")
            strengths.add(up_to)
        if corruption.systematic:
            strengths |= {-strength for strength in strengths}
        suited = suited_sensors(corruption, sensors)
        targets = [[sensor] for sensor in suited] + ([suited] if len(suited) > 1 else [])
        trials += [Trial(corruption, own, sorted(strengths), gated[name]) for own in targets]
    return trials, notes + _constant_notes(trials)


def suited_sensors(corruption: Corruption, sensors: Sequence[Sensor]) -> list[Sensor]:
    narrowed = (Sensor(s.name, list(filter(corruption.suits, s.channels))) for s in sensors)
    suited = [sensor for sensor in narrowed if sensor.channels]
    if not suited:
        raise InputError(
            f"The corruption {corruption.name} cannot damage any of "
            f"{listing(sensor.name for sensor in sensors)}: swap takes categories, missing takes "
            "anything, and the rest take numbers. --as-text makes categories of number codes."
        )
    return suited


def require_allowed(corruption: Corruption, strengths: Sequence[float], flag: str) -> None:
    for strength in strengths:
        if not corruption.allows(strength):
            span = "a share from 0 to 1" if corruption.unit == "share" else "0 or more"
            raise InputError(
                f"{flag}: a strength of {corruption.name} is {span}, not {strength:g}."
            )


def _grids(
    corruptions: Mapping[str, Corruption], options: CorruptOptions
) -> tuple[dict[str, list[float]], list[str]]:
    """Of the strengths that were given for all, each corruption takes those that it can."""
    given = by_corruption(options.strengths, "--strengths", corruptions)
    shared = given.get(None, [])
    sharing = [corruption for name, corruption in corruptions.items() if name not in given]
    grids, notes = {}, []
    for name, corruption in corruptions.items():
        wanted = given.get(name) or shared or list(corruption.strengths)
        grids[name] = [s for s in wanted if s and corruption.allows(s)]
        refused = [strength for strength in wanted if not corruption.allows(strength)]
        taken = all(any(other.allows(s) for other in sharing) for s in refused)
        if name in given or not (grids[name] and taken):
            require_allowed(corruption, refused, "--strengths")
        if not grids[name]:
            raise InputError(f"--strengths gives {name} no strength but 0, which is no damage.")
        if refused:
            notes.append(f"Out of range for {name}, so not tried: {listing(refused)}.")
    return grids, notes


def _constant_notes(trials: Sequence[Trial]) -> list[str]:
    constant = {
        channel.feature.name: None
        for trial in trials
        if trial.corruption.unit == "sd"
        for channel in trial.channels
        if channel.spec is None and not channel.sd.any()
    }
    note = (
        f"Noise and offset cannot move what has no spread in training: {listing(constant)}. "
        "Give the size of an error with --spec."
    )
    return [note] if constant else []
