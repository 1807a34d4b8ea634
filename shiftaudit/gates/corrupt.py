"""Gates on corruption curves: a limit that holds up to a strength, and a baseline."""

from collections.abc import Mapping, Sequence

from shiftaudit.gates.changes import Changes
from shiftaudit.gates.common import BASELINE_REMEDY, Judged, some, verdict
from shiftaudit.gates.drops import drop_gates, drop_limits, named_like, require_same_metric
from shiftaudit.gates.limits import Limit, find_limit, noise_sentence
from shiftaudit.options.corrupt import CorruptOptions
from shiftaudit.results.corrupt import (
    ALL_AT_ONCE,
    Curve,
    Point,
    Robustness,
    score_at,
    strength_text,
)
from shiftaudit.results.record import Gate
from shiftaudit.results.scores import Grouped, Key, Score, identity, key_text
from shiftaudit.results.wording import distinctly
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted


def judge(result: Robustness, baseline: Robustness | None, options: CorruptOptions) -> list[Gate]:
    limit = find_limit(options, result.primary, result.scale)
    gates = [] if limit is None else [_limit_gate(result, limit)]
    return gates if baseline is None else gates + _baseline_gates(result, baseline, options)


def _gated(curve: Curve, up_to: float | None) -> list[Point]:
    """Outward from 0. Where no point lies at `up_to`, the next one out stands in for it."""
    points = sorted(curve.points, key=lambda point: abs(point.strength))
    if up_to is None:
        return points
    reach = up_to and next((abs(p.strength) for p in points if abs(p.strength) >= up_to), up_to)
    return [point for point in points if abs(point.strength) <= reach]


def _is_shared(curve: Curve, point: Point) -> bool:
    """In a table that came damaged, each corruption may have clean rows of its own."""
    return point.strength == 0 and bool(curve.features)


def _place(curve: Curve, point: Point) -> str:
    if _is_shared(curve, point):
        return "the clean rows"
    return f"{curve.name} at {strength_text(point.strength, curve)}"


def _problems(result: Robustness) -> list[str]:
    """What could not be judged, which fails every gate."""
    failed, short = [], []
    undefined: dict[str, None] = {}
    for curve in result.curves:
        if curve.error:
            failed.append(curve)
            continue
        if curve.up_to and all(abs(point.strength) < curve.up_to for point in curve.points):
            short.append(curve.name)
        for point in _gated(curve, curve.up_to):
            if reason := point.metrics[result.primary].reason:
                undefined[f"{_place(curve, point)} ({reason})"] = None
            elif point.undefined_groups:
                groups = counted(point.undefined_groups, "group")
                undefined[f"{_place(curve, point)} ({groups}: see --skip-undefined)"] = None
            elif point.worst and point.worst.value is None:
                undefined[f"{_place(curve, point)} (no group is left to judge)"] = None
    problems = []
    if failed:
        names = some([curve.name for curve in failed])
        problems.append(f"Could not be scored: {names}. {failed[0].error}")
    if short:
        problems.append(f"The table stops short of --up-to for {some(short)}.")
    if undefined:
        problems.append(f"{result.primary} is undefined for {some(list(undefined))}.")
    return problems


def _limit_gate(result: Robustness, limit: Limit) -> Gate:
    scored = [
        (curve, point, value)
        for curve in result.curves
        for point in _gated(curve, curve.up_to)
        if (value := score_at(point, result.primary, True).value) is not None
    ]
    if not scored:
        return verdict(limit.name, [*_problems(result), "No point is left to judge."], "")
    # Of a curve that breaks the limit, the mildest damage that does so is the news.
    breaks: dict[str, tuple[Curve, Point, float]] = {}
    for curve, point, value in scored:
        if limit.is_broken_by(value):
            breaks.setdefault(curve.name, (curve, point, value))
    ranked = sorted(
        breaks.values() or scored,
        key=lambda each: (bool(breaks) and each[1].strength == 0, limit.scale.badness(each[2])),
        reverse=True,
    )
    curve, point, value = ranked[0]
    shown, at = distinctly(value, limit.at)
    group = f" for {key_text(point.worst.key)}" if point.worst and point.worst.key else ""
    found = f"{result.primary} is {shown}{group} with {_place(curve, point)}"
    size = " in size" if limit.scale.direction == "zero" else ""
    failures = []
    if breaks:
        failures.append(f"{found}, which is {limit.side} the limit of {at}{size}.")
        failures.append(noise_sentence(score_at(point, result.primary, True), limit))
        if point.strength and (others := [_place(c, p) for c, p, _ in ranked[1:]]):
            failures.append(f"Also {limit.side} it: {some(others)}.")
    within = " within --up-to" if curve.up_to is not None else ""
    passing = f"At worst{within}, {found}; the limit is {at}{size}."
    return verdict(limit.name, [*failures, *_problems(result)], passing)


def _baseline_gates(now: Robustness, before: Robustness, options: CorruptOptions) -> list[Gate]:
    """Each point is held to the same point of the baseline."""
    _require_comparable(now, before)
    limits, problems = drop_limits(options, now.primary, now.scale), _problems(now)
    allowed = limits["max-drop"]
    gates = [_drop_gate("max-drop", now, before, allowed, options.beyond_noise, problems)]
    if now.groups and before.groups:
        allowed = limits.get("max-group-drop", allowed)
        # The clean rows show whether a group has gone.
        on_groups = options.replace(max_drop=allowed, max_group_drop=None)
        (clean,) = drop_gates(now.groups, before.groups, on_groups)
        problems = problems if clean.passed else [f"Clean rows: {clean.reason}", *problems]
        problems = [*problems, *_stale_worst_groups(now.groups, before)]
        gates.append(
            _drop_gate("max-group-drop", now, before, allowed, options.beyond_noise, problems)
        )
    return gates


def _require_comparable(now: Robustness, before: Robustness) -> None:
    require_same_metric(now.primary, now.scale, before.primary, before.scale)
    for option in now.treatment.keys() & before.treatment.keys():
        if now.treatment[option] != before.treatment[option]:
            raise InputError(
                f"The baseline was made with {option} {before.treatment[option]}, and this run "
                f"has {now.treatment[option]}. {BASELINE_REMEDY}"
            )
    units = {curve.name: curve.unit for curve in before.curves}
    for curve in now.curves:
        if units.get(curve.name, curve.unit) != curve.unit:
            raise InputError(
                f"The baseline counts {curve.name} in {units[curve.name]}, and this run in "
                f"{curve.unit}. {BASELINE_REMEDY}"
            )
    grouped = [any(curve.worst_group for curve in each.curves) for each in (now, before)]
    if grouped[0] != grouped[1]:
        raise InputError(f"Only one of this run and the baseline has --by. {BASELINE_REMEDY}")
    if grouped[0] and not (now.groups and before.groups):
        raise InputError("To hold groups to a baseline, both tables need rows of strength 0.")


def _stale_worst_groups(now: Grouped, before: Robustness) -> list[str]:
    """A report keeps only each point's worst group, so it cannot be read again without that one."""
    ranked = {identity(group.key) for group in now.groups if group.excluded is None}
    worst = (point.worst for curve in before.curves for point in curve.points)
    keys = (named_like(each.key, now) for each in worst if each and each.key)
    stale = sorted({key_text(key) for key in keys if identity(key) not in ranked})
    text = f"The baseline's curves rest on {some(stale)}, which this run does not rank."
    return [f"{text} {BASELINE_REMEDY}"] if stale else []


def _drop_gate(
    name: str,
    now: Robustness,
    before: Robustness,
    allowed: float,
    beyond_noise: bool,
    problems: Sequence[str],
) -> Gate:
    of_worst_group = name == "max-group-drop"
    reach = {curve.corruption: curve.up_to for curve in now.curves}
    today, earlier = (_gated_scores(each, reach, of_worst_group) for each in (now, before))
    if lost := [place for place in earlier if place not in today]:
        gone = f"In the baseline but not in this run: {some(lost)}. {BASELINE_REMEDY}"
        problems = [*problems, gone]
    scored = {place for place, (_, score) in today.items() if score.value is not None}
    points, held_to = (
        Judged.worst_first((each[place] for place in each if place in scored), now.scale)
        for each in (today, earlier)
    )
    if not held_to:
        return verdict(name, ["No point of the baseline is left to compare with.", *problems], "")
    changes = Changes(
        now=points,
        earlier=held_to,
        metric=now.primary,
        scale=now.scale,
        beyond_noise=beyond_noise,
        noun="point",
    )
    failed, text = changes.of_each(allowed)
    text = "Worst group: " * of_worst_group + text + changes.remark_on_new("the baseline")
    return verdict(name, [*([text] if failed else []), *problems], text)


def _gated_scores(
    result: Robustness, reach: Mapping[str, float | None], of_worst_group: bool
) -> dict[str, tuple[Key, Score]]:
    """The gated points by their place. `reach` is each corruption's --up-to."""
    # With --up-to, a corruption that it does not name is not gated, run or not.
    otherwise = None if None in reach.values() else 0.0
    scores = {}
    for curve in result.curves:
        sensor = {"sensor": curve.sensor or ALL_AT_ONCE} if curve.features else {}
        for point in _gated(curve, reach.get(curve.corruption, otherwise)):
            key: Key = {curve.corruption: f"{point.strength:.12g}", **sensor}
            key = {"rows": "clean"} if _is_shared(curve, point) else key
            scores[_place(curve, point)] = key, score_at(point, result.primary, of_worst_group)
    return scores
