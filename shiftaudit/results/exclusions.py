"""Which groups the user's options leave out of the ranking and the gates."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Self

from shiftaudit.options.kinds import split_pair
from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.scores import MISSING, Key, Scored
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing


@dataclass(frozen=True, slots=True)
class Exclusions:
    min_size: int = 1
    #: A group is ignored if its key agrees with every entry of one of these.
    ignored: Sequence[Key] = ()
    skip_undefined: bool = False

    @classmethod
    def of(cls, options: RankOptions, columns: Collection[str]) -> Self:
        """`columns` are those that the groups are made of."""
        ignored = [parse_key(text, columns, "--ignore-group") for text in options.ignore_group]
        return cls(options.min_size, ignored, options.skip_undefined)

    def ignores(self, key: Key) -> bool:
        return any(is_named(key, pattern) for pattern in self.ignored)

    def fewest_rows(self, runs: int = 1) -> int:
        """A group that lost all its rows must fail a gate unless the user has said otherwise."""
        return self.min_size * runs if self.min_size > 1 else 0

    def reason(self, key: Key, scored: Scored, primary: str, runs: int = 1) -> str | None:
        if self.ignored and self.ignores(key):
            return "--ignore-group"
        if scored.n < self.fewest_rows(runs):
            return "--min-size"
        if self.skip_undefined and scored.metrics[primary].value is None:
            return "--skip-undefined"
        return None


def parse_key(text: str, columns: Collection[str], flag: str) -> Key:
    """Read `device=C` or `device=C,temperature=45`. A value may itself hold commas."""
    names = "|".join(map(re.escape, columns))
    key: Key = {}
    for part in re.split(rf",(?=\s*(?:{names})\s*=)", text, flags=re.IGNORECASE):
        name, value = split_pair(part, flag, "device=C")
        matches = [column for column in columns if column == name] or [
            column for column in columns if column.casefold() == name.casefold()
        ]
        if not matches:
            raise InputError(
                f"{flag} names the column {name!r}, but the groups are made of "
                f"{listing(columns) or 'no column'}."
            )
        if matches[0] in key:
            raise InputError(f"{flag} {text} names {name!r} twice. Repeat {flag} for each group.")
        key[matches[0]] = None if value in ("", MISSING) else value
    return key


def is_named(key: Key, pattern: Key) -> bool:
    return all(
        column in key and same_value(key[column], value) for column, value in pattern.items()
    )


def same_value(value: str | None, typed: str | None) -> bool:
    """Whether the user means this group value: they may type 25.0 for 25, or True for true."""
    if value is None or typed is None or value == typed:
        return value == typed
    if value in ("true", "false"):
        return value == typed.lower()
    return re.sub(r"(?<=\d)\.0+$", "", typed) == value
