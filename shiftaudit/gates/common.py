"""What every gate on a set of groups shares: failing closed, and literal comparison."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Self, TypeVar

import msgspec

from shiftaudit.results.record import Gate
from shiftaudit.results.scores import Group, Grouped, Key, Scale, Score, key_text
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import first_few

Item = TypeVar("Item")

#: What to do about a baseline that this run cannot be held to.
BASELINE_REMEDY = "Run with the same options, or make a new baseline."


class Judged(msgspec.Struct, frozen=True, gc=False):
    """A group that has a value of the gated metric."""

    key: Key
    score: Score
    value: float
    badness: float

    @classmethod
    def worst_first(cls, scores: Iterable[tuple[Key, Score]], scale: Scale) -> list[Self]:
        """Those that have a value."""
        judged = (
            cls(key, score, score.value, scale.badness(score.value))
            for key, score in scores
            if score.value is not None
        )
        return sorted(judged, key=attrgetter("badness"), reverse=True)

    def margin(self, scale: Scale, to_better: bool) -> float:
        """How far the interval reaches on its better side, or on its worse."""
        end = self.score.high if scale.improves_upward(self.value) == to_better else self.score.low
        return math.inf if end is None else abs(end - self.value)


@dataclass(frozen=True, slots=True)
class Field:
    """The groups that a gate must judge, worst first, and why it cannot judge the others."""

    groups: Sequence[Judged]
    problems: Sequence[str]

    @classmethod
    def of(cls, grouped: Grouped, groups: Sequence[Group] | None = None) -> Self:
        name, scale = grouped.primary, grouped.scale
        if groups is None:
            groups = [group for group in grouped.groups if group.excluded is None]
        judged = Judged.worst_first(((group.key, group.metrics[name]) for group in groups), scale)
        problems = []
        if undefined := [group for group in groups if group.metrics[name].value is None]:
            named = some(undefined, lambda g: f"{key_text(g.key)} ({g.metrics[name].reason})")
            problems.append(
                f"{name} is undefined for {named}. To leave such groups out, "
                "use --skip-undefined or --ignore-group."
            )
        if not judged:
            problems.append("No group is left to judge.")
        return cls(judged, problems)


def verdict(name: str, failures: Sequence[str], otherwise: str) -> Gate:
    return Gate(name=name, passed=not failures, reason=" ".join(failures) or otherwise)


def exceeds(value: float, limit: float) -> bool:
    """Literally, but 0.80 − 0.78 does not exceed 0.02 on account of binary rounding."""
    return value > limit and not math.isclose(value, limit, rel_tol=1e-12)


def some(items: Sequence[Item], text: Callable[[Item], str] = str) -> str:
    """The few that a sentence has room for. Group names hold commas, so semicolons part them."""
    return first_few(items, 3, "; ", text)


def require_reachable(flag: str, distance: float, metric: str, scale: Scale) -> None:
    """A gap or a drop wider than the metric's whole range is a percentage typed by mistake."""
    if distance > scale.width:
        raise InputError(
            f"{flag} {distance:g} could never fail, as {metric} runs from {scale.minimum:g} to "
            f"{scale.maximum:g}. Give it in the metric's units: 0.02 for two points."
        )
