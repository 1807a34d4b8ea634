"""Gates that hold the groups to a fixed number."""

from dataclasses import dataclass

from shiftaudit.gates.common import (
    Field,
    exceeds,
    require_reachable,
    some,
    verdict,
)
from shiftaudit.options.gating import GapOptions, LimitOptions
from shiftaudit.results.record import Gate
from shiftaudit.results.scores import Grouped, Scale, Score, key_text
from shiftaudit.results.wording import distinctly, interval, number
from shiftaudit.runtime.errors import InputError


@dataclass(frozen=True, slots=True)
class Limit:
    #: `under` for a floor, `over` for a ceiling.
    side: str
    at: float
    scale: Scale

    @property
    def name(self) -> str:
        return f"fail-{self.side}"

    def is_broken_by(self, value: float) -> bool:
        return exceeds(self.scale.badness(value), self.scale.badness(self.at))


def find_limit(options: LimitOptions, metric: str, scale: Scale) -> Limit | None:
    """The floor or ceiling that the user set, once it is known to suit the metric."""
    right = "under" if scale.direction == "higher" else "over"
    limit = None
    for side, at in (("under", options.fail_under), ("over", options.fail_over)):
        if at is None:
            continue
        scale.require_direction(metric, f"--fail-{side}")
        if side != right:
            better = "higher" if right == "under" else "lower"
            raise InputError(
                f"A {better} {metric} is better, so --fail-{side} would fail the wrong models. "
                f"Use --fail-{right}."
            )
        least = 0.0 if scale.direction == "zero" else scale.minimum
        if least is not None and at < least:
            raise InputError(
                f"--fail-{side} {at:g} is out of range: {metric} is {least:g} or more."
            )
        if scale.maximum is not None and at > scale.maximum:
            raise InputError(
                f"--fail-{side} {at:g} is out of range: {metric} is at most {scale.maximum:g}."
            )
        limit = Limit(side, at, scale)
    return limit


def limit_gates(grouped: Grouped, options: LimitOptions) -> list[Gate]:
    """`--fail-under` or `--fail-over`, and `--max-gap` for commands that have it."""
    limit = find_limit(options, grouped.primary, grouped.scale)
    gates = [] if limit is None else [_limit_gate(grouped, limit)]
    if isinstance(options, GapOptions) and options.max_gap is not None:
        gates.append(_gap_gate(grouped, options.max_gap))
    return gates


def _limit_gate(grouped: Grouped, limit: Limit) -> Gate:
    field = Field.of(grouped)
    if not field.groups:
        return verdict(limit.name, field.problems, "")
    worst, metric = field.groups[0], grouped.primary
    value, at = distinctly(worst.value, limit.at)
    size = " in size" if limit.scale.direction == "zero" else ""
    name = key_text(worst.key)
    failures = []
    if limit.is_broken_by(worst.value):
        excess = number(worst.badness - limit.scale.badness(limit.at))
        failures.append(
            f"{name} has {metric} {value}, which is {excess} {limit.side} the limit of {at}{size}."
        )
        others = [g.key for g in field.groups[1:] if limit.is_broken_by(g.value)]
        if others:
            failures.append(f"Also {limit.side} it: {some(others, key_text)}.")
        failures.append(noise_sentence(grouped.worst[metric], limit))
    passing = f"The worst group, {name}, has {metric} {value}; the limit is {at}{size}."
    return verdict(limit.name, [*failures, *field.problems], passing)


def noise_sentence(worst: Score, limit: Limit) -> str:
    best_case = worst.high if limit.scale.improves_upward(worst.value or 0.0) else worst.low
    if best_case is not None and limit.is_broken_by(best_case):
        return "That is more than sampling noise."
    return f"Sampling noise could explain it (95%: {interval(worst)})."


def _gap_gate(grouped: Grouped, allowed: float) -> Gate:
    field, metric = Field.of(grouped), grouped.primary
    scale = grouped.scale
    require_reachable("--max-gap", allowed, metric, scale)
    if len(field.groups) < 2:
        alone = [
            f"A gap needs two groups, and only {key_text(g.key)} is left." for g in field.groups
        ]
        return verdict("max-gap", [*field.problems, *alone], "")
    worst, best = field.groups[0], field.groups[-1]
    size = " in size" if scale.direction == "zero" else ""
    gap, limit = distinctly(worst.badness - best.badness, allowed)
    found = (
        f"{metric} runs from {number(worst.value)} ({key_text(worst.key)}) to "
        f"{number(best.value)} ({key_text(best.key)}), a gap of {gap}{size}; {limit} is allowed."
    )
    if not exceeds(worst.badness, best.badness + allowed):
        return verdict("max-gap", field.problems, found)
    least = worst.badness - worst.margin(scale, True) - best.badness - best.margin(scale, False)
    noise = (
        "Even their 95% intervals are further apart than that."
        if least > allowed
        else "Sampling noise could explain it."
    )
    return verdict("max-gap", [found, noise, *field.problems], found)
