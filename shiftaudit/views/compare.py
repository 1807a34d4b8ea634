"""The view of `compare`."""

from shiftaudit.results.compare import Change, Changes, ComparedModel, Comparison, Difference
from shiftaudit.results.record import Record
from shiftaudit.results.scores import Grouped, identity, key_text
from shiftaudit.results.wording import distinctly, interval, number, score_text
from shiftaudit.runtime.errors import counted
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Heading,
    IntervalChart,
    Mark,
    Note,
    Row,
    Table,
    TidyRow,
    Tone,
    View,
)
from shiftaudit.views.grouped import MOST_ROWS, as_interval, cell, group_footnotes, group_name
from shiftaudit.views.tidy import tidy_grouped

#: The corrected p-value at which a change is called real.
_REAL = 0.05


def view(record: Record[Comparison]) -> View:
    result = record.result
    of_amounts = record.settings.get("task") == "regression" or result.first.primary == "mean"
    counts = ("better", "worse") if of_amounts else ("fixed", "broken")
    blocks: list[Block] = [_ranking(result)]
    for model in result.models:
        if model.changes is not None:
            blocks += _against(model, model.changes, result.first, counts)
    explained = (
        "p is two-sided and corrected for the number of groups and models; intervals are not. "
        f"{counts[0].capitalize()} and {counts[1]} count rows."
    )
    blocks += dict.fromkeys(note for model in result.models for note in group_footnotes(model))
    blocks.append(Note(explained, "muted"))
    return View(headline=_headline(result), blocks=blocks)


def _is_grouped(model: Grouped) -> bool:
    return any(model.groupings)


def _headline(result: Comparison) -> str:
    best, metric = result.models[0], result.models[0].primary
    worst = best.worst[metric]
    if worst.key is None:
        return f"The models cannot be ranked by {metric}: {worst.reason}."
    tied = [model.name for model in result.models if model.rank_by_worst_group == 1]
    subject = f"{' and '.join(tied)} tie for" if len(tied) > 1 else f"{best.name} has"
    if not _is_grouped(best):
        return f"{subject} the best {metric}: {score_text(worst)}. Add --by to see worst groups."
    text = f"{subject} the best worst group: {metric} {number(worst.value)} ({key_text(worst.key)})"
    if len(tied) < len(result.models):
        runner_up = result.models[len(tied)]
        text += f", against {number(runner_up.worst[metric].value)} for {runner_up.name}"
    return f"{text}. {_agreement(result)}"


def _agreement(result: Comparison) -> str:
    if result.rankings_agree:
        return "The average agrees."
    metric = result.first.primary
    by_average = sorted(result.models, key=lambda model: model.rank_by_average or 0)
    behind, ahead = next(
        (first, second)
        for first in result.models
        for second in by_average
        if first.leads_only_by_worst_group(second)
    )
    theirs, ours = distinctly(*(m.overall.metrics[metric].value or 0.0 for m in (ahead, behind)))
    return f"The average disagrees: it puts {ahead.name} ({theirs}) before {behind.name} ({ours})."


def _ranking(result: Comparison) -> Table:
    metric = result.first.primary
    like = result.first.overall.metrics[metric].value
    others = [name for name in result.first.overall.metrics if name != metric]
    grouped = _is_grouped(result.first) and result.first.scales[metric].direction != "none"

    def rank(place: int | None) -> Cell:
        return Cell(f"#{place}" if place else "", place)

    def row(model: ComparedModel) -> Row:
        worst, overall = model.worst[metric], model.overall.metrics
        cells: list[str | Cell] = [model.name]
        if grouped:
            name = "n/a" if worst.key is None else group_name(worst.key, model)
            cells += [cell(worst.value, like), Cell(interval(worst, like), worst.low)]
            cells += [cell(overall[metric].value, like), rank(model.rank_by_average), name]
        else:
            score = overall[metric]
            cells += [cell(score.value, like), Cell(interval(score, like), score.low)]
        return Row([*cells, *(cell(overall[name].value) for name in others)])

    leading = [f"worst {metric}", "95% interval", "average", "rank", "worst group"]
    return Table(
        columns=["model", *(leading if grouped else [metric, "95% interval"]), *others],
        rows=[row(model) for model in result.models],
        noun="model",
    )


def _against(
    model: ComparedModel, changes: Changes, first: ComparedModel, counts: tuple[str, str]
) -> list[Block]:
    metric, groups = model.primary, changes.groups if _is_grouped(model) else []
    shown = [changes.overall, *groups[: MOST_ROWS - 1]]
    like = first.overall.metrics[metric].value
    before, now = (
        {identity(group.key): group.metrics[metric].value for group in each.groups}
        | {identity({}): each.overall.metrics[metric].value}
        for each in (first, model)
    )

    def tone(change: Change) -> Tone:
        was, is_now = before[identity(change.key)], now[identity(change.key)]
        p, scale = change.differences[metric].p_adjusted, model.scales[metric]
        if change.excluded:
            return "muted"
        if p is None or p > _REAL or was is None or is_now is None:
            return "plain"
        if scale.direction == "none":
            return "warn"
        return "bad" if scale.badness(is_now) > scale.badness(was) else "good"

    def row(change: Change) -> Row:
        difference, rows = change.differences[metric], (change.fixed, change.broken)
        cells = [
            group_name(change.key, model),
            *_difference_cells(difference, like),
            *(Cell(f"{count:,}", count) for count in rows if count is not None),
            Cell(f"{change.n:,}", change.n),
            *(cell(values[identity(change.key)], like) for values in (before, now)),
        ]
        return Row(cells, tone(change))

    heading = " / ".join(model.groupings[0]) if len(model.groupings) == 1 else ""
    counted_rows = () if changes.overall.fixed is None else counts
    columns = [heading or "group", "change", "95% interval", "p", *counted_rows, "rows"]
    chart = IntervalChart(
        table=Table(
            columns=[*columns, first.name, model.name],
            rows=[row(change) for change in shown],
            noun="group",
            more=len(groups) + 1 - len(shown),
        ),
        intervals=[as_interval(change.differences[metric]) for change in shown],
        axis=f"change in {metric}",
        bar_after=2,
        marks=[Mark("no change", 0.0)],
    )
    title = f"{model.name} against {first.name}{_tally([tone(change) for change in groups])}"
    return [Heading(title), chart, *_other_metrics(changes.overall, first)]


def _tally(tones: list[Tone]) -> str:
    words: dict[Tone, str] = {"bad": "worse", "good": "better", "warn": "different"}
    parts = [
        f"{word} in {counted(tones.count(tone), 'group')}"
        for tone, word in words.items()
        if tone in tones
    ]
    return f": {', '.join(parts) or 'no group differs beyond noise'}" if tones else ""


def _difference_cells(difference: Difference, like: float | None) -> list[Cell]:
    value, p = difference.value, difference.p_adjusted
    sign = "+" if value is not None and value > 0 else ""
    return [
        Cell(sign + number(value, like), value),
        Cell(interval(difference, like), difference.low),
        Cell("" if p is None else "<0.001" if p < 0.001 else f"{p:.2g}", p),
    ]


def _other_metrics(overall: Change, first: ComparedModel) -> list[Block]:
    rows = [
        Row([name, *_difference_cells(difference, first.overall.metrics[name].value)])
        for name, difference in overall.differences.items()
        if name != first.primary
    ]
    columns = ["on all rows", "change", "95% interval", "p"]
    return [Table(columns=columns, rows=rows, noun="metric")] if rows else []


def tidy(result: Comparison) -> list[TidyRow]:
    """Each model's scores, and beside them its differences from the baseline."""
    rows = []
    for model in result.models:
        changes = [] if model.changes is None else [*model.changes.groups, model.changes.overall]
        by_group = {key_text(change.key): change for change in changes}
        for row in tidy_grouped(model, {"model": model.name}):
            change = by_group.get(str(row["group"]))
            difference = change and change.differences.get(str(row["metric"]))
            rows.append(
                row
                | {name: getattr(difference, field, None) for name, field in _TIDY.items()}
                | {name: getattr(change, name, None) for name in ("fixed", "broken")}
            )
    return rows


_TIDY = {
    "difference": "value",
    "difference_low": "low",
    "difference_high": "high",
    "p_value": "p_value",
    "p_adjusted": "p_adjusted",
}
