"""The blocks that show any set of scored groups."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from shiftaudit.gates.limits import Limit
from shiftaudit.results.scores import Group, Grouped, Key, Score, key_text, value_text
from shiftaudit.results.wording import interval, number, score_text
from shiftaudit.runtime.phrases import counted, first_few
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Facts,
    IntervalChart,
    Note,
    Row,
    Tone,
)
from shiftaudit.views.cells import (
    MOST_ROWS,
    as_interval,
    cell,
    interval_cell,
    table_of,
)
from shiftaudit.views.marks import limit_marks, score_marks

#: A group with fewer rows than this is marked as small.
SMALL = 30

#: More columns for a chart of groups: each heading, and how to fill it.
Columns = Mapping[str, Callable[[Any], str | Cell]]


def worst_sentence(grouped: Grouped, noun: str = "group") -> str:
    """Names the worst group, and any that could not be ranked."""
    metric, worst = grouped.primary, grouped.worst[grouped.primary]
    included = [group for group in grouped.groups if group.excluded is None]
    ranked = [group for group in included if group.metrics[metric].value is not None]
    overall = number(grouped.overall.metrics[metric].value)
    if not ranked:
        return f"No {noun} has a value of {metric} to rank."
    if worst.key is None:
        ends = (
            f"{number(group.metrics[metric].value)} ({key_text(group.key)})"
            for group in (ranked[0], ranked[-1])
        )
        text = f"{metric} runs from {' to '.join(ends)}, and is {overall} overall."
    else:
        # That interval is of the worst score, whichever group truly has it.
        own = next(group.metrics[metric] for group in ranked if group.key == worst.key)
        whose = f" for the worst of {len(ranked):,}" if interval(own) != interval(worst) else ""
        text = (
            f"The worst {noun} is {key_text(worst.key)}: {metric} {number(worst.value)} "
            f"(95%{whose}: {interval(worst)}), against {overall} overall."
        )
    if unranked := len(included) - len(ranked):
        text += f" {counted(unranked, noun)} could not be scored, and may be worse."
    return text


def group_chart(
    grouped: Grouped,
    limit: Limit | None = None,
    *,
    noun: str = "group",
    before: Columns | None = None,
    after: Columns | None = None,
) -> IntervalChart:
    """Groups worst first. Columns `before` stand left of the bar, and `after` right of it."""
    metric, before, after = grouped.primary, before or {}, after or {}
    typical = {name: _typical(grouped, name) for name in grouped.overall.metrics}
    others = [name for name in typical if name != metric]
    if metric == "ece":
        after = {"if calibrated": lambda group: cell(group.metrics["ece"].if_calibrated), **after}

    def row(group: Group) -> Row:
        score, small = group.metrics[metric], _is_small(group, grouped)
        cells = [
            group_name(group.key, grouped),
            *(fill(group) for fill in before.values()),
            Cell(f"{'*' if small else ''}{group.n:,}", group.n),
            cell(score.value, typical[metric]),
            interval_cell(score, typical[metric]),
            *(fill(group) for fill in after.values()),
            *(_companion(group.metrics[name], typical[name]) for name in others),
        ]
        return Row(cells, _tone(group, grouped, limit))

    heading = group_heading(grouped, noun)
    columns = [heading, *before, "rows", metric, "95% interval", *after, *others]
    return IntervalChart(
        table=table_of(columns, grouped.groups, row, noun),
        intervals=[as_interval(group.metrics[metric]) for group in grouped.groups[:MOST_ROWS]],
        axis=metric,
        bar_after=3 + len(before),
        marks=[*score_marks("overall", grouped.overall.metrics[metric].value), *limit_marks(limit)],
    )


def group_heading(grouped: Grouped, noun: str = "group") -> str:
    return (len(grouped.groupings) == 1 and " / ".join(grouped.groupings[0])) or noun


def group_name(key: Key, grouped: Grouped) -> str:
    """Its values alone where the table's heading names the columns."""
    if len(grouped.groupings) > 1 or not key:
        return key_text(key)
    return " / ".join(map(value_text, key.values()))


def group_footnotes(grouped: Grouped, noun: str = "group") -> list[Block]:
    """Explains the small, undefined, excluded and empty groups."""
    metric, texts = grouped.primary, []
    if small := sum(_is_small(group, grouped) for group in grouped.groups):
        remedy = ", or use --min-size or --bins" * _is_small(grouped.groups[0], grouped)
        texts.append(f"* {counted(small, noun)} under {SMALL} rows: go by the interval{remedy}.")
    reasons = Counter(group.metrics[metric].reason for group in grouped.groups)
    for reason, count in reasons.items():
        if reason:
            texts.append(f"n/a: {metric} is undefined for {counted(count, noun)} ({reason}).")
    for option, count in Counter(group.excluded for group in grouped.groups).items():
        if option:
            texts.append(f"Listed last and not ranked, by {option}: {counted(count, noun)}.")
    if grouped.empty:
        names = first_few(grouped.empty, 5, "; ", lambda key: group_name(key, grouped))
        texts.append(f"Empty, so not ranked: {names}.")
    if "ece" in grouped.overall.metrics:
        texts.append("ece grows as a group shrinks: compare it with its value if calibrated.")
    return [Note(text, "muted") for text in texts]


def summary_facts(grouped: Grouped, noun: str = "group") -> Facts:
    metric = grouped.primary
    summary, direction = grouped.summary[metric], grouped.scale.direction
    percentile = "90th" if direction in ("lower", "zero") else "10th"
    figures = {
        "Gap to overall": summary.gap,
        f"Mean of {noun}s": summary.mean_of_groups,
        f"{percentile} percentile": summary.p10,
        "Adjusted to the mix": summary.adjusted,
    }
    items = [(f"Overall {metric}", score_text(grouped.overall.metrics[metric]))]
    items += [(name, number(value)) for name, value in figures.items() if value is not None]
    if grouped.runs > 1:
        items.append(("Runs", f"{grouped.runs}; scores are means, and intervals are across runs"))
    return Facts(items)


def _typical(grouped: Grouped, metric: str) -> float | None:
    """A value whose size sets the digits of the metric's whole column."""
    if grouped.scales[metric].maximum is not None:
        return 0.5
    shown = grouped.groups[:MOST_ROWS]
    sizes = sorted(abs(v) for g in shown if (v := g.metrics[metric].value) is not None)
    return sizes[len(sizes) // 2] or None if sizes else None


def _companion(score: Score, like: float | None) -> Cell:
    if score.if_calibrated is None:
        return cell(score.value, like)
    return Cell(f"{number(score.value, like)} vs {number(score.if_calibrated, like)}", score.value)


def _is_small(group: Group, grouped: Grouped) -> bool:
    return group.n < SMALL * grouped.runs


def _tone(group: Group, grouped: Grouped, limit: Limit | None) -> Tone:
    value = group.metrics[grouped.primary].value
    if group.excluded:
        return "muted"
    if limit and (value is None or limit.is_broken_by(value)):
        return "bad"
    return "warn" if value is None or group.key == grouped.worst[grouped.primary].key else "plain"
