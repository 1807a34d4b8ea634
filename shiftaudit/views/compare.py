"""The view of `compare`."""

from dataclasses import dataclass

from shiftaudit.results.compare import Change, ComparedModel, Comparison, Difference, unscored
from shiftaudit.results.record import Record
from shiftaudit.results.scores import SIGNIFICANCE, Grouped, identity, key_text
from shiftaudit.results.wording import distinctly, number, score_text
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Heading,
    IntervalChart,
    Mark,
    Note,
    Row,
    Table,
    Tone,
    View,
)
from shiftaudit.views.cells import (
    MOST_ROWS,
    as_interval,
    cell,
    change_cell,
    count_cell,
    interval_cell,
    p_cell,
)
from shiftaudit.views.grouped import SMALL, group_footnotes, group_heading, group_name


@dataclass(frozen=True, slots=True)
class _Move:
    """How the primary metric moved in one set of rows."""

    change: Change
    was: float | None
    now: float | None
    tone: Tone

    @classmethod
    def all_of(cls, model: ComparedModel, first: ComparedModel) -> list["_Move"]:
        """For all the rows, then for each group that is shown or has really changed."""
        if model.changes is None:
            return []
        metric, scale = model.primary, model.scale

        def is_real(change: Change) -> bool:
            p = change.differences[metric].p_adjusted
            return p is not None and p <= SIGNIFICANCE

        groups = model.changes.groups if _is_grouped(model) else []
        changes = [model.changes.overall, *groups[:MOST_ROWS], *filter(is_real, groups[MOST_ROWS:])]
        wanted = {identity(change.key) for change in changes}
        before, after = (
            {
                key: group.metrics[metric].value
                for group in each.groups
                if (key := identity(group.key)) in wanted
            }
            | {identity({}): each.overall.metrics[metric].value}
            for each in (first, model)
        )

        def move(change: Change) -> "_Move":
            was, now = before[key := identity(change.key)], after[key]
            if not is_real(change) or was is None or now is None:
                return cls(change, was, now, "muted" if change.excluded else "plain")
            if scale.direction == "none":
                return cls(change, was, now, "warn")
            worse = scale.badness(now) > scale.badness(was)
            return cls(change, was, now, "bad" if worse else "good")

        return list(map(move, changes))


def view(record: Record[Comparison]) -> View:
    result, first = record.result, record.result.first
    of_amounts = record.settings.get("task") == "regression" or first.primary == "mean"
    counts = "better/worse" if of_amounts else "fixed/broken"
    moves = {model.name: _Move.all_of(model, first) for model in result.models}
    blocks: list[Block] = [_ranking(result)]
    for model in result.models:
        if model is not first:
            blocks += _against(model, first, moves[model.name], counts)
    blocks += dict.fromkeys(note for model in result.models for note in group_footnotes(model))
    explained = (
        f"Each change is from {first.name}, on the same rows. p is two-sided and corrected for "
        "the number of groups and models; the intervals are not corrected."
    )
    blocks.append(Note(explained, "muted"))
    headline = " ".join([_headline(result, moves), *_harm(moves, first)])
    return View(headline=headline, blocks=blocks)


def _is_grouped(model: Grouped) -> bool:
    return any(model.groupings)


def _headline(result: Comparison, moves: dict[str, list[_Move]]) -> str:
    best, metric = result.models[0], result.models[0].primary
    worst = best.worst[metric]
    if worst.key is None:
        return f"The models cannot be ranked by {metric}: {worst.reason}."
    tied = [model.name for model in result.models if model.rank_by_worst_group == 1]
    subject = f"{' and '.join(tied)} tie" if len(tied) > 1 else f"{best.name} does best"
    doubt = ", a lead that noise could explain" if _is_close(result, moves) else ""
    if not _is_grouped(best):
        return f"{subject}, with {metric} {score_text(worst)}{doubt}. Add --by to compare groups."
    whose = "their" if len(tied) > 1 else "its"
    text = f"{subject} in {whose} worst group: {metric} {number(worst.value)}"
    if len(tied) > 1:
        return f"{text}. {_agreement(result) if not result.rankings_agree else ''}".strip()
    runner_up = result.models[1]
    if unscored(runner_up) > unscored(best):
        return (
            f"{text} ({key_text(worst.key)}). {runner_up.name} ranks behind it, as its {metric} "
            f"is undefined in {counted(unscored(runner_up), 'group')}."
        )
    return (
        f"{text} ({key_text(worst.key)}), against {number(runner_up.worst[metric].value)} for "
        f"{runner_up.name}{doubt}. {_agreement(result)}"
    )


def _is_close(result: Comparison, moves: dict[str, list[_Move]]) -> bool:
    """Whether the best two were tested against each other, and the loser's worst group held."""
    best, second = result.models[:2]
    if result.baseline not in (best.name, second.name) or second.rank_by_worst_group == 1:
        return False
    key = second.worst[second.primary].key
    own = moves[best.name] or moves[second.name]
    return all(move.tone == "plain" for move in own if move.change.key == key)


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


def _harm(moves: dict[str, list[_Move]], first: ComparedModel) -> list[str]:
    """The greatest real harm done by the best model that is not the baseline."""
    name, own = next((name, own) for name, own in moves.items() if own)
    return [
        f"In {key_text(move.change.key)}, {name} is worse than {first.name}: "
        f"{' against '.join(distinctly(move.now or 0.0, move.was or 0.0))}."
        for move in [move for move in own[1:] if move.tone == "bad"][:1]
    ]


def _ranking(result: Comparison) -> IntervalChart:
    first, metric = result.first, result.first.primary
    like = first.overall.metrics[metric].value
    others = [name for name in first.overall.metrics if name != metric]
    by_worst = _is_grouped(first) and first.scale.direction != "none"
    scores = [m.worst[metric] if by_worst else m.overall.metrics[metric] for m in result.models]
    rows = []
    for model, score in zip(result.models, scores, strict=True):
        overall, key = model.overall.metrics, model.worst[metric].key
        cells: list[str | Cell] = [model.name, cell(score.value, like)]
        cells += [cell(overall[metric].value, like)] if by_worst else []
        cells.append(interval_cell(score, like))
        cells += ["n/a" if key is None else group_name(key, model)] if by_worst else []
        rows.append(Row([*cells, *(cell(overall[name].value) for name in others)]))
    of_worst = ["worst", "average", "95% for worst", "worst group"]
    leading = of_worst if by_worst else [metric, "95% interval"]
    return IntervalChart(
        table=Table(columns=["model", *leading, *others], rows=rows, noun="model"),
        intervals=[as_interval(score) for score in scores],
        axis=f"{metric} of the worst group" if by_worst else metric,
        bar_after=2 + by_worst,
    )


def _against(
    model: ComparedModel, first: ComparedModel, moves: list[_Move], counts: str
) -> list[Block]:
    metric, shown, overall = model.primary, moves[:MOST_ROWS], moves[0].change
    like = first.overall.metrics[metric].value

    def row(move: _Move) -> Row:
        change = move.change
        cells: list[str | Cell] = [
            group_name(change.key, model) + ("*" if change.n < SMALL * model.runs else ""),
            *_difference_cells(change.differences[metric], like),
            *_moved_rows(change),
            cell(move.was, like),
            cell(move.now, like),
            count_cell(change.n),
        ]
        return Row(cells, move.tone)

    columns = [group_heading(model), "change", "95% interval", "p"]
    chart = IntervalChart(
        table=Table(
            columns=[*columns, *(() if overall.fixed is None else [counts]), "was", "now", "rows"],
            rows=[row(move) for move in shown],
            noun="group",
            more=1 + len(model.groups) * _is_grouped(model) - len(shown),
        ),
        intervals=[as_interval(move.change.differences[metric]) for move in shown],
        axis=f"change in {metric}",
        bar_after=2,
        marks=[Mark("no change", 0.0)],
    )
    title = f"{model.name} against {first.name}{_tally([move.tone for move in moves[1:]])}"
    return [Heading(title), chart, *_other_metrics(overall, first)]


def _moved_rows(change: Change) -> list[Cell]:
    """One cell, so that a narrow screen cannot show the gains without the losses."""
    fixed, broken = change.fixed, change.broken
    if fixed is None or broken is None:
        return []
    return [Cell(f"{fixed:,}/{broken:,}", fixed - broken)]


def _tally(tones: list[Tone]) -> str:
    words: dict[Tone, str] = {"bad": "worse", "good": "better", "warn": "different"}
    parts = [
        f"{word} in {counted(tones.count(tone), 'group')}"
        for tone, word in words.items()
        if tone in tones
    ]
    return f": {', '.join(parts) or 'no group differs beyond noise'}" if tones else ""


def _difference_cells(difference: Difference, like: float | None) -> list[Cell]:
    return [
        change_cell(difference.value, like),
        interval_cell(difference, like),
        p_cell(difference.p_adjusted),
    ]


def _other_metrics(overall: Change, first: ComparedModel) -> list[Block]:
    was = {name: score.value for name, score in first.overall.metrics.items()}
    rows = [
        Row([name, cell(was[name]), *_difference_cells(found, was[name])])
        for name, found in overall.differences.items()
        if name != first.primary
    ]
    columns = ["on all rows", "was", "change", "95% interval", "p"]
    return [Table(columns=columns, rows=rows, noun="metric")] if rows else []
