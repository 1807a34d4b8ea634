"""The view of `corrupt`."""

from collections import defaultdict

from shiftaudit.results.corrupt import Curve, Robustness, knee_text
from shiftaudit.results.record import Record
from shiftaudit.results.wording import number, score_text
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import Block, Facts, Heading, Note, View
from shiftaudit.views.corrupt.charts import augmentation_charts, corruption_charts
from shiftaudit.views.corrupt.tables import augmentation_table, curve_table, knee_table, worst_first
from shiftaudit.views.marks import limit_marks, limit_of

_MOST_ERRORS = 5
_MOST_KNEES = 3


def view(record: Record[Robustness]) -> View:
    result = record.result
    marks = limit_marks(limit_of(record.settings, result.scale))
    blocks: list[Block] = []
    if result.sensors:
        blocks += [Heading(f"Strength at which {_giving_way(result)}"), knee_table(result)]
        if result.groups:
            blocks += [Heading("The same for the worst group"), knee_table(result, True)]
    else:
        blocks.append(curve_table(result))
    blocks += [*_legend(result), *_errors(result.curves), *corruption_charts(result, marks)]
    if augmented := result.augmented:
        blocks += [
            Heading("Before and after training on damaged copies"),
            augmentation_table(result, augmented),
            Note("Each model's knee and area are measured from its own clean score.", "muted"),
            *_errors(augmented.curves),
            *augmentation_charts(result, augmented, marks),
        ]
    failed = any(curve.error for curve in result.curves)
    return View(
        headline=_headline(result),
        blocks=[*blocks, _facts(record)],
        tone="warn" if failed else "plain",
    )


def _giving_way(result: Robustness) -> str:
    return f"{result.primary} is {number(result.tolerance)} worse"


def _headline(result: Robustness) -> str:
    clean = result.clean.metrics[result.primary]
    measured = [curve for curve in result.curves if curve.area_lost is not None]
    broken = [curve for curve in result.curves if curve.knee is not None]
    if clean.value is None:
        text = f"The clean {result.primary} is {score_text(clean)}, so no curve has a knee."
    elif broken:
        text = _weak_spot(result, broken)
    else:
        text = f"{result.primary} is {number(clean.value)} on clean rows"
        held = "damage tried" if len(measured) == len(result.curves) else "whole curve"
        text += f", and no {held} makes it {number(result.tolerance)} worse." if measured else "."
    if failed := sum(curve.error is not None for curve in result.curves):
        text += f" {counted(failed, 'curve')} could not be scored."
    return text


def _weak_spot(result: Robustness, broken: list[Curve]) -> str:
    top = result.sensors[0].sensor if result.sensors else None
    own = [curve for curve in worst_first(broken) if curve.sensor == top]
    lead = f"The model depends most on {top}. " if len(result.sensors) > 1 else ""
    if top is None:
        own.sort(key=lambda curve: abs(curve.knee or 0))
    elif own:
        lead += f"With {'it' if lead else top} damaged, "
    elif own := [curve for curve in worst_first(broken) if curve.sensor is None]:
        lead += "With all features damaged at once, "
    *others, last = (
        f"{curve.corruption if own else curve.name} at {knee_text(curve.knee or 0, curve)}"
        for curve in (own or broken)[:_MOST_KNEES]
    )
    clean = number(result.clean.metrics[result.primary].value)
    return (
        f"{lead}{', '.join(others)}{' or ' if others else ''}{last} makes {result.primary} "
        f"{number(result.tolerance)} worse than its clean {clean}."
    )


def _legend(result: Robustness) -> list[Block]:
    units = {curve.unit for curve in result.curves}
    meanings = {
        "holds: never that much worse at the strengths tried": True,
        "area lost: the mean worsening along the curves": True,
        "%: of the values, or for gain of each value": bool(units & {"share", "relative"}),
        "sd: the feature's standard deviation": bool(units & {"sd", "spec or sd"}),
        "x: multiples of --spec, where given": bool(units & {"spec", "spec or sd"}),
    }
    return [Note("; ".join(text for text, used in meanings.items() if used) + ".", "muted")]


def _errors(curves: list[Curve]) -> list[Block]:
    by_error = defaultdict(list)
    for curve in curves:
        if curve.error:
            by_error[curve.error].append(curve)
    notes: list[Block] = []
    for error, own in list(by_error.items())[:_MOST_ERRORS]:
        others = f" and {counted(len(own) - 1, 'more curve')}" if len(own) > 1 else ""
        notes.append(Note(f"Failed: {own[0].name}{others}. {error}", "bad"))
    return notes


def _facts(record: Record[Robustness]) -> Facts:
    result, settings = record.result, record.settings
    items = [(f"Clean {result.primary}", score_text(result.clean.metrics[result.primary]))]
    if result.augmented:
        items.append(("Once augmented", score_text(result.augmented.clean.metrics[result.primary])))
    if "--impute" in result.treatment:
        items.append(("Lost values", f"--impute {result.treatment['--impute']}"))
    if settings.get("clip"):
        items.append(("Damaged values", "clipped to the training range"))
    if settings.get("repeats", 1) > 1:
        items.append(("Random damage", f"the mean of {settings['repeats']} draws"))
    return Facts(items)
