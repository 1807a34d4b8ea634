"""The numbers in options such as `--strengths noise=1,2` and `--up-to 2`."""

import math
import re
from collections.abc import Collection, Iterator, Sequence

from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion


def numbers_in(text: str, flag: str) -> list[float]:
    """Joined by commas. `10%` is 0.1."""
    try:
        numbers = [
            float(part[:-1]) / 100 if part.endswith("%") else float(part)
            for part in map(str.strip, text.split(","))
        ]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{flag} takes numbers such as 0.5 or 10%, not {text!r}.")
    return numbers


def one_by_one(given: Sequence[str]) -> Iterator[str]:
    """`a=1,2,b=3` as `a=1,2` and `b=3`."""
    for text in given:
        name, equals, rest = text.partition("=")
        first, *others = re.split(r",(?=[^,=]+=)", rest)
        yield from (name + equals + first, *others)


def by_corruption(
    given: Sequence[str], flag: str, names: Collection[str]
) -> dict[str | None, list[float]]:
    """Numbers that were given with no name are under `None`."""
    found: dict[str | None, list[float]] = {}
    for text in one_by_one(given):
        name, _, numbers = (part.strip() for part in text.rpartition("="))
        if name:
            require_known(name, names, flag)
        # Only these count in multiples: a gain of 1.1x is not a strength of 1.1.
        if {"noise", "offset"}.issuperset([name] if name else names):
            numbers = re.sub(r"(?<=\d)x\b", "", numbers)
        found.setdefault(name or None, []).extend(numbers_in(numbers, flag))
    return found


def require_known(name: str, names: Collection[str], flag: str) -> None:
    if name not in names:
        raise InputError(
            f"{flag} names {name!r}, but the corruptions are {listing(names, limit=20)}."
            f"{suggestion(name, names)}"
        )


def gated_strengths(
    up_to: Sequence[str], names: Collection[str], *, same_units: bool
) -> dict[str, float | None]:
    """How far the gates read each corruption. One that `--up-to` passes over is read at 0 only."""
    given = by_corruption(up_to, "--up-to", names)
    if any(len(numbers) > 1 or numbers[0] < 0 for numbers in given.values()):
        raise InputError("--up-to takes one strength of 0 or more for each corruption.")
    if None in given and not same_units:
        raise InputError(
            "Each corruption has its own units, so say which one --up-to means, as in "
            f"--up-to {next(iter(names))}={given[None][0]:g}, or choose one with --corruption."
        )
    others = given.get(None, [0.0])
    return {name: given.get(name, others)[0] if given else None for name in names}
