"""The records that every audit's result is built from."""

from math import inf
from typing import TYPE_CHECKING, Literal, TypeAlias, TypeVar

import msgspec

from shiftaudit.runtime.errors import InputError

if TYPE_CHECKING:
    from shiftaudit.runtime.arrays import Floats

Value = TypeVar("Value", float, "Floats")

#: A group's value in each of its columns; `None` is the group of missing values.
Key: TypeAlias = dict[str, str | None]
Identity: TypeAlias = frozenset[tuple[str, str | None]]
#: Which way is better. `zero` ranks by absolute value; `none` has no better or worse.
Direction: TypeAlias = Literal["higher", "lower", "zero", "none"]

#: How the group of missing values is written.
MISSING = "(missing)"
#: A p-value up to this is more than sampling noise, as a 95% interval would have it.
SIGNIFICANCE = 0.05


class Score(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One metric on one set of rows, with its 95% interval. A null bound is unbounded."""

    value: float | None
    low: float | None
    high: float | None
    se: float | None
    n_effective: float | None
    #: Why `value` is null.
    reason: str | None = None
    #: Degrees of freedom, where the interval is Student's.
    df: float | None = None
    #: For `ece`: what a perfectly calibrated model would show on these rows.
    if_calibrated: float | None = None


class Worst(Score, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """The worst group's score, with an interval that allows for its having been picked."""

    key: Key | None


class Scored(msgspec.Struct, frozen=True, kw_only=True, gc=False):
    n: int
    metrics: dict[str, Score]


class Group(Scored, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    key: Key
    #: Why the user's options leave this group out of the ranking and the gates.
    excluded: str | None = None


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """One metric over the ranked groups."""

    mean_of_groups: float | None
    #: The score that a tenth of the groups are worse than.
    p10: float | None
    #: How much worse the worst group is than the overall score.
    gap: float | None
    #: The groups' scores averaged in the mix that the user gave.
    adjusted: float | None


class Scale(msgspec.Struct, frozen=True, kw_only=True):
    """How to read a metric's values. A null end is unbounded."""

    direction: Direction
    minimum: float | None
    maximum: float | None

    @property
    def width(self) -> float:
        return inf if self.minimum is None or self.maximum is None else self.maximum - self.minimum

    def badness(self, value: Value) -> Value:
        """A number that grows as the score gets worse."""
        if self.direction == "zero":
            return abs(value)
        return value if self.direction == "lower" else -value

    def require_direction(self, metric: str, needer: str) -> None:
        if self.direction == "none":
            raise InputError(
                f"{needer} needs a metric that has a better and a worse, and {metric} has neither. "
                "Put another --metric first. `groups` can gate this one with --max-gap."
            )

    def improves_upward(self, value: float) -> bool:
        """Whether a score a little above `value` would be better."""
        return value < 0 if self.direction == "zero" else self.direction != "lower"


class Grouped(msgspec.Struct, frozen=True, kw_only=True):
    """Scores overall and per group, worst group first."""

    primary: str
    overall: Scored
    groups: list[Group]
    worst: dict[str, Worst]
    summary: dict[str, Summary]
    scales: dict[str, Scale]
    #: The columns of each grouping.
    groupings: list[list[str]]
    #: Combinations of crossed columns that have no rows.
    empty: list[Key] = []
    #: How many runs the scores are averaged over.
    runs: int = 1

    @property
    def scale(self) -> Scale:
        """That of the primary metric."""
        return self.scales[self.primary]


def key_text(key: Key) -> str:
    """A group as users name it: `device=C, temperature=45`."""
    return ", ".join(f"{column}={value_text(value)}" for column, value in key.items()) or "all rows"


def value_text(value: str | None) -> str:
    return MISSING if value is None else value


def identity(key: Key) -> Identity:
    """What to look a group up by."""
    return frozenset(key.items())
