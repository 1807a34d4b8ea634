"""The view of `logo`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from shiftaudit.gates.common import some
from shiftaudit.results.logo import Basis, Fold, Generalisation, Logo, Position, giveaway_text
from shiftaudit.results.record import Record
from shiftaudit.results.scores import Score, Scored, key_text
from shiftaudit.results.wording import number, score_text
from shiftaudit.runtime.phrases import counted, listing
from shiftaudit.views.blocks import Block, Cell, Facts, Heading, Note, Row, Table, View
from shiftaudit.views.cells import (
    cell,
    change_cell,
    count_cell,
    share_cell,
    table_of,
)
from shiftaudit.views.grouped import (
    Columns,
    group_chart,
    group_footnotes,
    group_heading,
    group_name,
    worst_sentence,
)
from shiftaudit.views.marks import limit_of

_CAVEATS: Mapping[Basis, Note] = {
    "not held out": Note(
        "These are the table's own predictions, and their model may have trained on every group. "
        "To refit with each one held out, add --model linear. If they already are held out, "
        "say so with --out-of-fold.",
        "warn",
    ),
    "vouched": Note("The table's own predictions, held out on the word of --out-of-fold.", "muted"),
}
_ALIGNED = Note(
    "This is domain adaptation: --align standardised each group by its own inputs, held-out ones "
    "included, though never by its labels. A new group needs the same before it is predicted.",
    "warn",
)


def view(record: Record[Logo]) -> View:
    basis, targets = record.result.basis, record.result.targets
    blocks: list[Block] = [_CAVEATS[basis]] if basis in _CAVEATS else []
    if record.settings.get("align"):
        blocks.append(_ALIGNED)
    for target in targets:
        if len(targets) > 1:
            blocks.append(Heading(f"By {target.column}"))
        blocks += _folds(target) if basis == "folds only" else _scores(target, record.settings)
    headline = " ".join(_finding(target, basis) for target in targets)
    if basis == "not held out":
        return View(headline=f"Not held out. {headline}", blocks=blocks, tone="warn")
    return View(headline=headline, blocks=blocks)


def _finding(target: Generalisation, basis: Basis) -> str:
    if basis == "folds only":
        tags = ", ".join(f"{summary.folds:,} {tag}" for tag, summary in target.tags.items())
        return f"{target.column} makes {counted(len(target.groups), 'fold')}: {tags}."
    text = worst_sentence(target, "fold")
    worst = next((f for f in target.groups if f.key == target.worst[target.primary].key), None)
    if worst is None:
        return text
    if worst.tag != "unseen":
        unscored = any(f.excluded is None and _value(f, target) is None for f in target.groups)
        text += f" {'The worst scored fold' if unscored else 'It'} is an {worst.tag}."
    return f"{text} {_diagnosis(worst, target)}".strip()


def _diagnosis(worst: Fold, target: Generalisation) -> str:
    """Splits the fold's shortfall into what a random split shows too, and the rest."""
    own, pooled = _value(worst.in_distribution, target), _value(target.in_distribution, target)
    if own is None or pooled is None or worst.gap is None:
        return ""
    scale = target.scale
    if worst.gap <= 0:
        answer = "so being unseen is not what hurts it"
    elif worst.gap < scale.badness(own) - scale.badness(pooled):
        cost = f", and being unseen costs {number(worst.gap, own)} more" if worst.is_hurt else ""
        answer = f"so it is mostly hard in itself{cost}"
    elif worst.is_hurt:
        answer = "so it is mostly hurt by being unseen"
    else:
        answer = "a gap that sampling noise could explain"
    text = f"In a random split its rows score {number(own)}, {answer}."
    most = max((f for f in target.groups if f.is_hurt), key=lambda f: f.gap or 0, default=worst)
    if most is not worst:
        text += f" Being unseen costs {key_text(most.key)} the most: {number(most.gap, own)}."
    return text


def _folds(target: Generalisation) -> Iterator[Block]:
    columns: Columns = {"tag": _tag, "rows": lambda fold: count_cell(fold.n)}
    yield _in_order(target, {**columns, **_cluster_columns(target), **_position_columns(target)})


def _scores(target: Generalisation, settings: Mapping[str, Any]) -> Iterator[Block]:
    yield from _warnings(target)
    tags = {"tag": _tag} if target.ordered else {}
    yield group_chart(target, limit_of(settings, target.scale), noun="fold", before=tags)
    yield from group_footnotes(target, "fold")
    yield _summary(target)
    if target.features:
        yield from _comparison(target)
    elif columns := {
        **_run_columns(target),
        **_cluster_columns(target),
        **_position_columns(target),
    }:
        yield _in_order(target, {**tags, **columns})


def _warnings(target: Generalisation) -> Iterator[Note]:
    if target.giveaways:
        yield Note(giveaway_text(target.giveaways), "warn")
    failures: dict[str, list[str]] = {}
    for fold in target.groups:
        if fold.failure:
            failures.setdefault(fold.failure, []).append(key_text(fold.key))
    for failure, folds in failures.items():
        yield Note(f"No fit without {some(folds)}. {failure}", "bad")
    unseen = [
        f"{listing(fold.unseen_classes, limit=3)} in {key_text(fold.key)}"
        for fold in target.groups
        if fold.unseen_classes and not fold.failure
    ]
    if unseen:
        yield Note(
            f"A class that training never saw cannot be predicted, so its rows count as wrong: "
            f"{some(unseen)}.",
            "warn",
        )


def _summary(target: Generalisation) -> Facts:
    metric, like = target.primary, _value(target.overall, target)
    pooled = score_text(target.overall.metrics[metric])
    if (usual := _value(target.in_distribution, target)) is not None:
        pooled += f"; {number(usual, like)} in a random split"
    mean = number(target.summary[metric].mean_of_groups)
    if target.over_folds and target.over_folds.value is not None:
        mean += f" ± {number(target.over_folds.se, like)} (standard error over {target.runs} runs)"
    items = [(f"Pooled {metric}", pooled), ("Mean of folds", mean)]
    if not target.ordered:
        items.append(("Tags", f"all unseen, as {target.column} has no order"))
    for tag, summary in target.tags.items():
        if not (target.ordered and summary.folds):
            continue
        text = f"{number(summary.mean, like)}, the mean of {counted(summary.folds, 'fold')}"
        if summary.in_distribution is not None:
            text += f"; {number(summary.in_distribution, like)} in a random split"
        items.append((tag.capitalize(), text))
    return Facts(items)


def _comparison(target: Generalisation) -> Iterator[Block]:
    like = _value(target.overall, target)

    columns: Columns = {
        "held out": lambda fold: cell(_value(fold, target), like),
        "random": lambda fold: cell(_value(fold.in_distribution, target), like),
        "gap": lambda fold: change_cell(fold.gap, like),
        **_position_columns(target),
        **_cluster_columns(target),
        "outside": lambda fold: share_cell(fold.outside_range),
        "mostly": lambda fold: next(iter(fold.outside_by_feature), ""),
    }
    yield Heading("Hard, or hurt by being unseen?")
    yield _table(target, sorted(target.groups, key=_largest_gap_first), columns)
    key = (
        f"random: {target.primary} of the same rows in a random 5-fold split. gap: how much worse "
        "they are held out; a fold is marked where that is more than sampling noise. "
        "outside: rows with a feature outside the training range, and mostly which."
    )
    if _cluster_columns(target):
        key += " shared: rows whose cluster is also in training."
    yield Note(key, "muted")


def _largest_gap_first(fold: Fold) -> float:
    return math.inf if fold.gap is None else -fold.gap


def _in_order(target: Generalisation, columns: Columns) -> Table:
    return _table(target, sorted(target.groups, key=lambda fold: fold.index), columns)


def _table(target: Generalisation, folds: Sequence[Fold], columns: Columns) -> Table:
    def row(fold: Fold) -> Row:
        cells = [group_name(fold.key, target), *(fill(fold) for fill in columns.values())]
        return Row(cells, "warn" if fold.is_hurt else "plain")

    return table_of([group_heading(target), *columns], folds, row, "fold")


def _run_columns(target: Generalisation) -> Columns:
    def mean(fold: Fold) -> Cell:
        score, like = _score(fold, target), _value(target.overall, target)
        return Cell(f"{number(score.value, like)} ± {number(score.se, like)}", score.value)

    return {"mean ± standard error": mean} if target.runs > 1 else {}


def _cluster_columns(target: Generalisation) -> Columns:
    if all(fold.shared_clusters is None for fold in target.groups):
        return {}
    return {"shared": lambda fold: share_cell(fold.shared_clusters)}


def _position_columns(target: Generalisation) -> Columns:
    return {"from training": lambda fold: _where(fold.positions)} if target.ordered else {}


def _where(positions: Sequence[Position]) -> str:
    def text(position: Position) -> str:
        side, distance = position.side, position.distance
        if not distance:
            words = {"below": "lowest", "between": "between", "above": "highest"}[side]
        else:
            unit = f" {position.unit}{'s' * (distance != 1)}" if position.unit else ""
            size = f"{distance:,.0f}" if distance >= 1000 else f"{distance:.3g}"
            words = f"{size}{unit} away" if side == "between" else f"{size}{unit} {side}"
        return f"{position.column} {words}" if len(positions) > 1 else words

    return "; ".join(map(text, positions))


def _tag(fold: Fold) -> str:
    return fold.tag


def _score(scored: Scored, target: Generalisation) -> Score:
    return scored.metrics[target.primary]


def _value(scored: Scored | None, target: Generalisation) -> float | None:
    return None if scored is None else _score(scored, target).value
