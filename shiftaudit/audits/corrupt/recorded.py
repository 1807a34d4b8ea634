"""Curves from a table whose rows were already damaged and predicted, as for ImageNet-C."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from shiftaudit.audits.corrupt import usage
from shiftaudit.audits.corrupt.losses import Yardstick
from shiftaudit.audits.corrupt.numbers import gated_strengths, require_known
from shiftaudit.audits.corrupt.scoring import Scorer, followed_metrics
from shiftaudit.metrics.evaluator import evaluate, score
from shiftaudit.metrics.measured import undefined_score
from shiftaudit.metrics.notes import grouped_notes, wrong_notes
from shiftaudit.metrics.plan import Plan, input_of, scored_roles
from shiftaudit.options.corrupt import CorruptOptions
from shiftaudit.results.corrupt import Point, Robustness
from shiftaudit.results.record import Findings
from shiftaudit.results.scores import Scored
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.combinations import Combinations
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import grouping_columns, read_grouping
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table

_CLEAN_NAMES = {None, "clean", "none", "original", "identity"}
#: The corruption of the clean rows that every curve may start from.
_SHARED = 0
_MOST_STRENGTHS = 1000


def read_recorded(source: Source, options: CorruptOptions) -> Findings[Robustness]:
    usage.check_recorded(options)
    kind = options.corruption_column and source.resolve(
        options.corruption_column, "--corruption-column"
    )
    strength = options.strength_column and source.resolve(
        options.strength_column, "--strength-column"
    )
    roles, by = scored_roles(source, options), grouping_columns(source, options.by)
    wanted = [*roles.columns, *chain(*by), *filter(None, [kind, strength])]
    table = source.read(wanted)
    plan = Plan.of([table], roles, options)
    reading = plan.read(table)
    rows, metrics = reading.predictions, followed_metrics(plan.metrics, options)
    edges = find_edges(source, options.bins, list(chain(*by)), table)
    groupings = [read_grouping(table, columns, edges).take(reading.rows) for columns in by]

    # Numbered before rows are left out, so that a point that loses all of its rows still shows.
    names, corruptions, strengths = _read_damage(table, kind, strength)
    levels, steps = np.unique(strengths, return_inverse=True)
    if len(levels) > _MOST_STRENGTHS:
        raise InputError(
            f"{strength!r} holds {len(levels):,} different strengths, too many to make a point of "
            "each. Round them to a few steps."
        )
    cells = Combinations([corruptions, steps])
    scorer = Scorer.of(metrics, groupings, options)
    measured = scorer.measure(rows, cells.codes[reading.rows], cells.count)
    draws, at = np.arange(cells.count)[None], levels[cells.keys[1]].tolist()
    points: list[list[Point]] = [[] for _ in names]
    for code, point in zip(
        cells.keys[0], scorer.points([measured], draws, at, rows.runs), strict=True
    ):
        points[code].append(point)

    notes = [*source.notes, *plan.task.notes]
    notes += wrong_notes(reading.counted_wrong)
    is_clean = _clean_rows(rows, corruptions[reading.rows], strengths[reading.rows])
    groups, start = None, []
    if is_clean.any():
        own = [grouping.take(is_clean) for grouping in groupings]
        clean = score(rows.take(is_clean), metrics)
        groups = evaluate(rows.take(is_clean), own, metrics, options) if own else None
        notes += grouped_notes(groups, options) if groups else []
        worst = groups.worst[groups.primary] if groups else None
        pooled = Point(n=clean.n, metrics=clean.metrics, strength=0.0, worst=worst)
        start = points[_SHARED] or [pooled]
    else:
        nothing = undefined_score("the table has no clean rows")
        clean = Scored(n=0, metrics={metric.name: nothing for metric in metrics})
        notes.append(
            "No row has strength 0, so there is no clean score to measure a knee from. "
            "Add the predictions on the undamaged rows."
        )

    drawn = _drawn(names, points, options)
    gated = gated_strengths(options.up_to, drawn, same_units=True)
    yardstick = Yardstick.of(metrics[0], clean, options.tolerance)
    curves = [
        yardstick.curve(
            name, own if any(p.strength == 0 for p in own) else [*start, *own], up_to=gated[name]
        )
        for name, own in drawn.items()
    ]
    return Findings(
        result=Robustness(
            primary=metrics[0].name,
            scale=metrics[0].scale,
            tolerance=yardstick.tolerance,
            clean=clean,
            groups=groups,
            curves=curves,
        ),
        inputs=[input_of(table, reading.left_out)],
        inferred=plan.inferred | {"metric": [m.name for m in metrics], "bin_edges": edges},
        notes=notes,
    )


def _read_damage(
    table: Table, kind: str | None, strength: str | None
) -> tuple[list[str], Ints, Floats]:
    """The corruptions' names, and each row's corruption and strength."""
    if kind:
        found = table.categories(kind)
        damaging = [
            value for value in found.values if (value and value.lower()) not in _CLEAN_NAMES
        ]
        names = ["clean", *map(str, damaging)]
        code_of = {name: code for code, name in enumerate(damaging, start=1)}
        corruptions = np.array([code_of.get(value, _SHARED) for value in found.values])[found.codes]
        unnamed = np.array([value is None for value in found.values])[found.codes]
    else:
        names, corruptions = ["clean", str(strength)], np.ones(table.rows, int)
        unnamed = np.zeros(table.rows, bool)
    strengths = table.numbers(strength) if strength else (corruptions != _SHARED).astype(float)
    problems = {
        f"{strength!r} gives no strength": (corruptions != _SHARED) & ~np.isfinite(strengths),
        f"{kind!r} names no corruption, but the strength is not 0": unnamed & (abs(strengths) > 0),
    }
    for problem, bad in problems.items():
        table.refuse(bad, f"{problem}. Fill it in.")
    return names, corruptions, np.where(corruptions == _SHARED, 0, strengths) + 0.0


def _clean_rows(rows: Predictions, corruptions: Ints, strengths: Floats) -> Bools:
    """Those named clean, or else all of strength 0. Copies under each corruption count once."""
    undamaged: Bools = strengths == 0
    parts: list[Bools] = [
        undamaged & (corruptions == code) for code in np.unique(corruptions[undamaged])
    ]
    if len(parts) < 2 or (corruptions == _SHARED).any():
        return parts[0] if parts else undamaged
    columns = [x for x in (rows.truth, rows.pred, rows.score, rows.value) if x is not None]
    copies = all(np.array_equal(x[part], x[parts[0]]) for part in parts[1:] for x in columns)
    return parts[0] if copies else undamaged


def _drawn(
    names: Sequence[str], points: Sequence[list[Point]], options: CorruptOptions
) -> dict[str, list[Point]]:
    """The points of the corruptions that do some damage, and that the user wants."""
    found = {
        name: own
        for name, own in zip(names, points, strict=True)
        if any(point.strength for point in own)
    }
    if not found:
        raise InputError("Every row of the table is clean or of strength 0, so there is no curve.")
    for name in map(str, options.corruption):
        require_known(name, found, "--corruption")
    return {name: found[name] for name in map(str, options.corruption)} or found
