"""Knees and areas as tables."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from shiftaudit.results.corrupt import (
    ALL_AT_ONCE,
    Augmented,
    Curve,
    Robustness,
    knee_text,
    strength_text,
)
from shiftaudit.views.blocks import Cell, Row, Table
from shiftaudit.views.cells import (
    cell,
    table_of,
)


def knee_table(result: Robustness, of_worst_group: bool = False) -> Table:
    """The sensors, most needed first, by the corruptions."""
    corruptions = dict.fromkeys(curve.corruption for curve in result.curves)
    by_sensor: dict[str | None, dict[str, Curve]] = defaultdict(dict)
    for curve in result.curves:
        by_sensor[curve.sensor][curve.corruption] = curve
    names = [*([None] if None in by_sensor else []), *(each.sensor for each in result.sensors)]

    def row(sensor: str | None) -> Row:
        curves = by_sensor[sensor]
        losses = (curve.worst_group if of_worst_group else curve for curve in curves.values())
        areas = [loss.area_lost for loss in losses if loss and loss.area_lost is not None]
        knees = (
            _knee(curves[name], of_worst_group) if name in curves else Cell("")
            for name in corruptions
        )
        cells: list[str | Cell] = [
            sensor or f"({ALL_AT_ONCE})",
            _area(fmean(areas) if areas else None, result),
            *knees,
        ]
        if any(curve.error for curve in curves.values()):
            return Row(cells, "bad")
        is_top = sensor == result.sensors[0].sensor and len(result.sensors) > 1
        return Row(cells, "warn" if is_top else "plain")

    return table_of(["sensor", "area lost", *corruptions], names, row, "sensor")


def curve_table(result: Robustness) -> Table:
    """For a table that came damaged: the corruptions, worst first."""
    grouped = any(curve.worst_group for curve in result.curves)

    def row(curve: Curve) -> Row:
        last = curve.points[-1]
        cells: list[str | Cell] = [
            curve.corruption,
            _knee(curve),
            _area(curve.area_lost, result),
            Cell(strength_text(last.strength, curve), last.strength),
            cell(last.metrics[result.primary].value),
        ]
        return Row([*cells, *([_knee(curve, True)] if grouped else [])])

    columns = ["corruption", "knee", "area lost", "strongest", f"{result.primary} there"]
    columns += ["worst group's knee"] if grouped else []
    return table_of(columns, worst_first(result.curves), row, "corruption")


def augmentation_table(result: Robustness, augmented: Augmented) -> Table:
    def row(before: Curve, after: Curve) -> Row:
        strength = augmented.trained_on.get(before.corruption)
        trained = "no" if strength is None else f"at {strength_text(strength, before).lstrip('+')}"
        areas = (_area(curve.area_lost, result) for curve in (before, after))
        return Row([before.corruption, trained, _knee(before), _knee(after), *areas])

    return Table(
        columns=["corruption", "trained on", "knee before", "after", "area before", "after"],
        rows=[row(*pair) for pair in widest_pairs(result, augmented)],
        noun="corruption",
    )


def widest_pairs(result: Robustness, augmented: Augmented) -> list[tuple[Curve, Curve]]:
    """Before and after, for each corruption's last curve: the one on all that it suits."""
    pairs = zip(result.curves, augmented.curves, strict=True)
    return list({before.corruption: (before, after) for before, after in pairs}.values())


def worst_first(curves: Sequence[Curve]) -> list[Curve]:
    return sorted(curves, key=lambda curve: -(curve.area_lost or 0))


def _knee(curve: Curve, of_worst_group: bool = False) -> Cell:
    loss = curve.worst_group if of_worst_group else curve
    if curve.error:
        return Cell("failed")
    if loss and loss.knee is not None:
        return Cell(knee_text(loss.knee, curve).removesuffix(" spec"), abs(loss.knee))
    return Cell("holds" if loss and loss.area_lost is not None else "n/a")


def _area(area: float | None, result: Robustness) -> Cell:
    """With the digits of the clean score, so that the column lines up."""
    like = 0.5 if result.scale.maximum else result.clean.metrics[result.primary].value
    return cell(area, like or None)
