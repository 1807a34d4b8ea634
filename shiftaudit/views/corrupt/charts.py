"""The curves as charts. A terminal gets the few that matter most, and a page all of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from shiftaudit.results.corrupt import (
    ALL_AT_ONCE,
    Augmented,
    Curve,
    Robustness,
    as_shown,
    knee_text,
    score_at,
    strength_text,
)
from shiftaudit.results.scores import key_text
from shiftaudit.results.wording import percent
from shiftaudit.views import blocks
from shiftaudit.views.blocks import Block, CurveChart, Mark, Note
from shiftaudit.views.corrupt.tables import widest_pairs, worst_first
from shiftaudit.views.marks import score_marks

_AXES = {
    "share": "% of values",
    "relative": "error in %",
    "sd": "standard deviations",
    "spec": "multiples of the specified noise",
    "spec or sd": "multiples of the specified noise, or else of the standard deviation",
    "own": "strength",
}
_CURVES_A_CHART = 5
_IN_TERMINAL = 2
_MOST_SMALL_CHARTS = 60


def corruption_charts(result: Robustness, limits: Sequence[Mark]) -> list[Block]:
    scored = [curve for curve in result.curves if not curve.error]
    if not scored:
        return []
    families = defaultdict(list)
    for curve in worst_first(scored):
        families[curve.corruption if result.sensors else "the worst corruptions"].append(curve)
    telling = sorted(families, key=lambda name: all(curve.knee is None for curve in families[name]))
    charts: list[Block] = []
    for place, name in enumerate(telling):
        curves, essential = families[name][:_CURVES_A_CHART], place < _IN_TERMINAL
        if len(curves) == 1:
            charts.append(_single(curves[0], result, limits, essential))
        else:
            lines = [_line(_label(curve), curve, result) for curve in curves]
            title = f"{result.primary} under {name}"
            charts.append(_chart(title, curves, lines, result, limits, essential))
        if essential:
            charts += _outside_note(curves[0])
    alone = [
        curve for curve in worst_first(scored) if len(families.get(curve.corruption, scored)) > 1
    ]
    featured = next((c for c in alone if c.corruption == telling[0] and c.worst_group), None)
    featured = featured or next((curve for curve in alone if curve.worst_group), None)
    if featured:
        charts.append(_single(featured, result, limits, essential=True))
    if rest := telling[_IN_TERMINAL:]:
        text = f"To draw {', '.join(rest)} in a terminal, choose with --corruption."
        charts.append(Note(f"{text} An HTML report draws them all.", "muted"))
    others = [curve for curve in alone if curve is not featured][:_MOST_SMALL_CHARTS]
    for name in telling:
        # On a scale of its own, a flat curve would look as steep as a collapse.
        scores = (score_at(p, result.primary, True).value for c in families[name] for p in c.points)
        known = [value for value in scores if value is not None]
        reach = [min(known), max(known)] if known else []
        small = (curve for curve in others if name == curve.corruption or not result.sensors)
        charts += [replace(_single(c, result, limits, False), y_reach=reach) for c in small]
    return charts


def _knee_level(result: Robustness) -> list[Mark]:
    clean, direction = result.clean.metrics[result.primary].value, result.scale.direction
    if clean is None or result.tolerance is None or direction == "zero":
        return []
    level = clean + (result.tolerance if direction == "lower" else -result.tolerance)
    return score_marks("knee level", level)


def augmentation_charts(
    result: Robustness, augmented: Augmented, limits: Sequence[Mark]
) -> list[Block]:
    charts: list[Block] = []
    for before, after in widest_pairs(result, augmented):
        trained = before.corruption in augmented.trained_on
        title = f"{before.name} ({'trained on' if trained else 'not trained on'})"
        lines = [_line("before", before, result), _line("after", after, result)]
        charts.append(_chart(title, [before], lines, result, limits, essential=trained))
    return charts


def _single(
    curve: Curve, result: Robustness, limits: Sequence[Mark], essential: bool
) -> CurveChart:
    """One curve with its knee, and its worst group's."""
    lines = [_line("all rows" if curve.worst_group else result.primary, curve, result)]
    if curve.worst_group:
        keys = {key_text(p.worst.key) for p in curve.points if p.worst and p.worst.key}
        which = next(iter(keys)) if len(keys) == 1 else "picked anew at each strength"
        lines.append(_line(f"worst group ({which})", curve, result, of_worst_group=True))
    knees = []
    if curve.knee is not None:
        knees.append(
            Mark(f"knee {knee_text(curve.knee, curve)}", as_shown(curve.knee, curve), "warn")
        )
    return _chart(curve.name, [curve], lines, result, limits, essential, knees)


def _chart(
    title: str,
    curves: Sequence[Curve],
    lines: Sequence[blocks.Curve],
    result: Robustness,
    limits: Sequence[Mark],
    essential: bool,
    knees: Sequence[Mark] = (),
) -> CurveChart:
    units, reaches = {curve.unit for curve in curves}, {curve.up_to for curve in curves}
    if reaches == {0}:
        limits = ()
    elif len(reaches) == 1 and (up_to := curves[0].up_to):
        reach = strength_text(up_to, curves[0]).lstrip("+")
        limits = [replace(mark, label=f"{mark.label}, up to {reach}") for mark in limits]
    return CurveChart(
        title=title,
        x_axis=_AXES[units.pop() if len(units) == 1 else "spec or sd"],
        y_axis=result.primary,
        curves=lines,
        x_marks=knees,
        y_marks=[*limits, *_knee_level(result)],
        essential=essential,
    )


def _line(
    label: str, curve: Curve, result: Robustness, of_worst_group: bool = False
) -> blocks.Curve:
    points = []
    for point in curve.points:
        score = score_at(point, result.primary, of_worst_group)
        x = as_shown(point.strength, curve)
        points.append(blocks.Point(x=x, y=score.value, low=score.low, high=score.high))
    return blocks.Curve(label, points)


def _label(curve: Curve) -> str:
    return (curve.sensor or ALL_AT_ONCE) if curve.features else curve.corruption


def _outside_note(curve: Curve) -> list[Block]:
    last = curve.points[-1]
    if not last.outside:
        return []
    text = (
        f"At {strength_text(last.strength, curve)}, {curve.name} pushes {percent(last.outside)} "
        "of the values out of the training range."
    )
    return [Note(text, "muted")]
