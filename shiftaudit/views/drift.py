"""A stream's alarms: when, in what, and by how much."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shiftaudit.options.drift import DEFAULT_IN_A_ROW
from shiftaudit.results.drift import Batch, Change, Drift, Episode, Fall, MovedColumn, group_text
from shiftaudit.results.record import Record
from shiftaudit.results.scores import Score, key_text
from shiftaudit.results.wording import distinctly, number, percent, score_text
from shiftaudit.runtime.phrases import counted, first_few
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Curve,
    CurveChart,
    Facts,
    Heading,
    Mark,
    Note,
    Point,
    Row,
    Table,
    View,
)
from shiftaudit.views.cells import (
    cell,
    count_cell,
    table_of,
)
from shiftaudit.views.marks import score_marks

_MOST_CHARTS = 12
_MOST_NAMED = 3


def view(record: Record[Drift]) -> View:
    drift = record.result
    if awaited := drift.reference.awaited:
        more = counted(awaited, "more batch", "more batches")
        return View(
            headline=f"Still collecting the reference. Watching begins after {more}.", blocks=[]
        )
    alarmed = drift.first_alarm is not None or drift.first_performance_alarm is not None
    blocks = [*_inputs(drift), *_performance(drift), *_monitors(drift, record.settings)]
    return View(
        headline=f"{_inputs_sentence(drift)} {_performance_sentence(drift)}",
        blocks=[*blocks, _facts(drift, record.settings)],
        tone="warn" if alarmed else "plain",
    )


def _inputs_sentence(drift: Drift) -> str:
    if not drift.moved:
        return f"No input alarm in {counted(len(drift.batches), 'batch', 'batches')}."
    first = drift.moved[0]
    change = first.changes[0]
    was, became = _pair(change)
    others = f"; {counted(len(drift.moved) - 1, 'other column')} moved too" * (len(drift.moved) > 1)
    return (
        f"Input alarm at batch {first.first_alarm}{_since(first)}: "
        f"{change_subject(first.column, change)} went from {was} to {became}{others}."
    )


def _performance_sentence(drift: Drift) -> str:
    if drift.falls:
        fall = drift.falls[0]
        where = "" if fall.key == {} else f" for {group_text(fall.key)}"
        return (
            f"Performance alarm at batch {fall.first_alarm}{_since(fall)}: {drift.primary}{where} "
            f"went from {number(fall.reference)} to {number(fall.at_alarm)}."
        )
    if drift.labels_stopped_after is not None:
        return (
            f"No performance alarm up to batch {drift.labels_stopped_after}; "
            "after it, performance is unknown."
        )
    if judged := sum(batch.performance_level is not None for batch in drift.batches):
        return f"No performance alarm in {counted(judged, 'labelled batch', 'labelled batches')}."
    return "Performance is unknown: it takes labels and predictions."


def _since(episode: Episode) -> str:
    same = episode.likely_start == episode.first_alarm
    return "" if same else f", likely since {episode.likely_start}"


def _named(change: Change) -> str:
    rest = " and others" if len(change.categories) > _MOST_NAMED else ""
    return ", ".join(change.categories[:_MOST_NAMED]) + rest


def _aspect(change: Change) -> str:
    names = _named(change)
    return {"category": f"share of {names}", "new": f"new: {names}", "spread": "sd"}.get(
        change.aspect, change.aspect
    )


def change_subject(column: str, change: Change) -> str:
    return {
        "mean": f"the mean of {column}",
        "spread": f"the spread (sd) of {column}",
        "missing": f"the missing share of {column}",
        "category": f"the share of {_named(change)} in {column}",
        "new": f"the share of new values in {column} ({_named(change)})",
    }[change.aspect]


def _is_share(change: Change) -> bool:
    return change.aspect not in ("mean", "spread")


def _shown(change: Change, value: float | None) -> str:
    return percent(value) if _is_share(change) and value is not None else number(value)


def _pair(change: Change) -> tuple[str, str]:
    if _is_share(change) or change.reference is None or change.at_alarm is None:
        return _shown(change, change.reference), _shown(change, change.at_alarm)
    return distinctly(change.reference, change.at_alarm)


def _inputs(drift: Drift) -> list[Block]:
    points = [
        Point(x=index, y=batch.level, tone="bad" if batch.alarm else "plain")
        for index, batch in enumerate(drift.batches)
    ]
    blocks: list[Block] = [
        Heading("Inputs"),
        _timeline(
            drift,
            "Evidence of a change, in the column that has most",
            "evidence (1 = alarm)",
            [Curve("evidence", points)],
            drift.moved[:1],
            [Mark("alarm level", 1)],
        ),
    ]
    if not drift.moved:
        return blocks
    changes = [(moved, change) for moved in drift.moved for change in moved.changes]
    columns = ["column", "change", "alarm", "since", "reference", "at alarm", "latest"]
    blocks.append(table_of(columns, changes, lambda each: _moved_row(*each), "change"))
    return blocks + [_column_chart(drift, moved) for moved in drift.moved[:_MOST_CHARTS]]


def _moved_row(moved: MovedColumn, change: Change) -> Row:
    was, became = _pair(change)
    latest = change.values[-1]
    cells = Cell(was, change.reference), Cell(became, change.at_alarm)
    return Row(
        [
            *(moved.column, _aspect(change), moved.first_alarm, moved.likely_start),
            *(*cells, Cell(_shown(change, latest), latest)),
        ],
        "warn" if moved.ongoing else "plain",
    )


def _column_chart(drift: Drift, moved: MovedColumn) -> CurveChart:
    change = moved.changes[0]
    curve = Curve(moved.column, [Point(x=x, y=y) for x, y in enumerate(change.values)])
    marks = [] if change.reference is None else [Mark("reference", change.reference)]
    return _timeline(drift, moved.column, _aspect(change), [curve], [moved], marks, essential=False)


def _performance(drift: Drift) -> list[Block]:
    metric = drift.primary
    if metric is None or not any(batch.metrics for batch in drift.batches):
        return []

    def curve(label: str, score_of: Callable[[Batch], Score | None], marked: bool) -> Curve:
        points = [
            Point(
                x=index,
                y=score.value,
                low=score.low,
                high=score.high,
                tone="bad" if marked and batch.performance_alarm else "plain",
            )
            for index, batch in enumerate(drift.batches)
            if (score := score_of(batch))
        ]
        return Curve(label, points)

    curves = [curve("all rows", lambda batch: batch.metrics.get(metric), True)]
    if any(batch.worst for batch in drift.batches):
        curves.append(curve("worst group", lambda batch: batch.worst, False))
    usual = drift.reference.metrics.get(metric)
    marks = score_marks("reference", usual.value if usual else None)
    blocks: list[Block] = [
        Heading("Performance"),
        _timeline(drift, f"{metric} by batch", metric, curves, drift.falls[:1], marks),
    ]
    if drift.falls:
        columns = [f"{metric} of", "alarm", "since", "reference", "at alarm"]
        blocks.append(table_of(columns, drift.falls, _fall_row, "group"))
    return blocks


def _fall_row(fall: Fall) -> Row:
    when, scores = (fall.first_alarm, fall.likely_start), (fall.reference, fall.at_alarm)
    return Row(
        [group_text(fall.key), *when, *map(cell, scores)], "warn" if fall.ongoing else "plain"
    )


def _timeline(
    drift: Drift,
    title: str,
    axis: str,
    curves: Sequence[Curve],
    episodes: Sequence[Episode],
    levels: Sequence[Mark],
    essential: bool = True,
) -> CurveChart:
    labels = [batch.batch for batch in drift.batches]
    return CurveChart(
        title=title,
        x_axis="batch",
        y_axis=axis,
        curves=curves,
        x_labels=labels,
        x_marks=[mark for episode in episodes for mark in _marks(episode, labels)],
        singled_out="in alarm",
        y_marks=levels,
        essential=essential,
    )


def _marks(episode: Episode, labels: Sequence[str]) -> list[Mark]:
    start, first = episode.likely_start, episode.first_alarm
    marks = [] if start == first else [Mark(f"likely start: {start}", labels.index(start), "warn")]
    return [*marks, Mark(f"first alarm: {first}", labels.index(first), "bad")]


def _monitors(drift: Drift, settings: Mapping[str, Any]) -> list[Block]:
    if len(drift.monitors) < 2:
        return []
    columns = ["monitor", "input alarm", "alarms", "performance alarm", "alarms"]
    width = len(columns) if drift.primary else 3
    rows = [
        Row(
            [
                outcome.monitor + " (used)" * (outcome.monitor == settings["monitor"]),
                outcome.first_alarm or "none",
                count_cell(outcome.alarms),
                outcome.first_performance_alarm or "none",
                count_cell(outcome.performance_alarms),
            ][:width]
        )
        for outcome in drift.monitors
    ]
    return [
        Heading("What each monitor would have done"),
        Table(columns=columns[:width], rows=rows, noun="monitor"),
        Note("Only cusum allows for harmless differences between batches.", "muted"),
    ]


def _facts(drift: Drift, settings: Mapping[str, Any]) -> Facts:
    reference, batches = drift.reference, drift.batches
    normal = counted(reference.rows, "row")
    normal += f" in {_range(reference.batches)}" if reference.batches else ""
    if drift.primary in reference.metrics:
        normal += f"; {drift.primary} {score_text(reference.metrics[drift.primary])}"
    watched = f"{counted(len(drift.columns), 'column')} in {_range([b.batch for b in batches])}"
    items = [("Normal", normal), ("Watched", watched)]
    if drift.moved or drift.falls:
        ongoing = [moved.column for moved in drift.moved if moved.ongoing]
        ongoing += [f"{drift.primary} of {group_text(f.key)}" for f in drift.falls if f.ongoing]
        items.append(("Still in alarm", first_few(ongoing, 6) or "nothing"))
    latest = next((batch for batch in reversed(batches) if batch.worst and batch.worst.key), None)
    if latest and latest.worst and latest.worst.key:
        worst = f"{key_text(latest.worst.key)}, {score_text(latest.worst)}, in batch {latest.batch}"
        items.append(("Worst group", worst))
    return Facts([*items, ("False alarms", _promise(settings, len(batches)))])


def _range(labels: Sequence[str]) -> str:
    if len(labels) == 1:
        return f"batch {labels[0]}"
    return f"{len(labels):,} batches, {labels[0]} to {labels[-1]}"


def _promise(settings: Mapping[str, Any], batches: int) -> str:
    monitor, alpha, horizon = settings["monitor"], settings["alpha"], settings["horizon"]
    chance = f"{100 * alpha:g}%"
    if monitor == "per-batch":
        return f"{chance} in every batch, so they are to be expected"
    if monitor == "in-a-row":
        count = settings.get("in_a_row", DEFAULT_IN_A_ROW)
        return f"no bound; an alarm takes {count} tests running, each at {chance}"
    assumed = "rows are independent" if monitor == "bonferroni" else "batches are independent"
    text = f"at most a {chance} chance of any in {horizon:,} batches"
    if batches > horizon:
        so_far = 100 * min(1, alpha * batches / horizon)
        text += f", and about as much again in each further {horizon:,} ({so_far:.2g}% so far)"
    return f"{text}, if {assumed} and have no season"
