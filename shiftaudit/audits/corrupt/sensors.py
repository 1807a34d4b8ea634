"""Which columns are damaged, which of them together, and how noisy each is specified to be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shiftaudit.audits.corrupt.channels import Channel
from shiftaudit.audits.corrupt.numbers import numbers_in, one_by_one
from shiftaudit.models.features import Features
from shiftaudit.options.corrupt import CorruptOptions
from shiftaudit.options.kinds import split_pair
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.patterns import expand_columns
from shiftaudit.tables.source import Source


@dataclass(frozen=True, slots=True)
class Sensor:
    name: str
    channels: Sequence[Channel]


def find_sensors(
    source: Source, features: Features, training: Features, options: CorruptOptions
) -> list[Sensor]:
    """A feature that belongs to no `--sensor` is a sensor by itself."""
    columns = _columns_by_sensor(source, features.names, options)
    specs = _specs(source, features, columns, options)
    if options.corrupt_features:
        wanted = {
            column
            for text in options.corrupt_features
            for column in _named(source, text, "--corrupt-features", features.names, columns)
        }
        columns = {name: [c for c in own if c in wanted] for name, own in columns.items()}
    pairs = dict(zip(features.names, zip(features, training, strict=True), strict=True))
    impute = options.impute or "mean"
    return [
        Sensor(name, [Channel.of(*pairs[column], impute, specs.get(column)) for column in own])
        for name, own in columns.items()
        if own
    ]


def _columns_by_sensor(
    source: Source, features: Sequence[str], options: CorruptOptions
) -> dict[str, list[str]]:
    sensors: dict[str, list[str]] = {}
    owner: dict[str, str] = {}
    for text in options.sensor:
        name, given = split_pair(text, "--sensor", "imu=ax,ay,az")
        for column in _named(source, given, "--sensor", features, {}):
            if column in owner:
                raise InputError(f"--sensor names {column!r} twice. A column has one sensor.")
            owner[column] = name
            sensors.setdefault(name, []).append(column)
    alone = {column: [column] for column in features if column not in owner}
    for name in sensors.keys() & alone.keys():
        raise InputError(f"--sensor {name} has the name of another feature. Give it its own.")
    return sensors | alone


def _specs(
    source: Source, features: Features, sensors: Mapping[str, list[str]], options: CorruptOptions
) -> dict[str, float]:
    specs: dict[str, float] = {}
    for text in one_by_one(options.spec):
        name, given = split_pair(text, "--spec", "temperature=0.5")
        noise, *others = numbers_in(given, "--spec")
        if others or noise <= 0 or "%" in given:
            raise InputError(
                f"--spec takes one noise level above 0, in the units of {name}, not {given!r}. "
                "For an error that is a share of the reading, use --corruption gain."
            )
        columns = _named(source, name, "--spec", features.names, sensors)
        numeric = [column for column in columns if features[column].kind != "category"]
        if not numeric:
            raise InputError(f"--spec gives a noise level to {name!r}, which holds categories.")
        specs |= dict.fromkeys(numeric, noise)
    return specs


def _named(
    source: Source, text: str, flag: str, features: Sequence[str], sensors: Mapping[str, list[str]]
) -> list[str]:
    """The features that `text` names: by column, by pattern or by sensor."""
    columns = []
    for part in [text] if source.find(text) else map(str.strip, text.split(",")):
        matches = sensors.get(part) or expand_columns(source, [part], flag)
        used = [column for column in matches if column in features]
        if not used:
            raise InputError(
                f"{flag} names {part!r}, which the model is not given. "
                f"Its features are {listing(features, limit=20)}."
            )
        columns += used
    return list(dict.fromkeys(columns))
