"""The view of `estimate`."""

from shiftaudit.results.estimate import Estimation
from shiftaudit.results.record import Record
from shiftaudit.results.scores import Scored
from shiftaudit.results.wording import number, percent, score_text
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Facts,
    Heading,
    IntervalChart,
    Mark,
    Note,
    Row,
    Table,
    View,
)
from shiftaudit.views.cells import (
    as_interval,
    cell,
    interval_cell,
)
from shiftaudit.views.grouped import group_chart, group_footnotes
from shiftaudit.views.marks import limit_marks, limit_of

_MOST_CLASSES = 4
_ASSUMES = {
    "covariate": "assumes that like inputs still have like labels",
    "label": "assumes that only the classes' shares moved",
}


def view(record: Record[Estimation]) -> View:
    result = record.result
    estimates = result.estimates.by_name
    any_one = result.estimates.covariate.by_group
    limit = limit_of(record.settings, any_one.scale)
    blocks: list[Block] = [_overview(result, any_one.primary, limit_marks(limit)), _facts(result)]
    for name, estimate in estimates.items():
        if estimate.stands and any(estimate.by_group.groupings):
            chart = group_chart(estimate.by_group, limit)
            blocks += [Heading(f"Under {name} shift"), chart, *group_footnotes(estimate.by_group)]
    caveat = (
        "Data without labels can contradict an assumption, but never confirm it. If the same "
        "inputs now have other labels, both estimates are wrong."
    )
    standing = any(estimate.stands for estimate in estimates.values())
    return View(
        headline=_headline(result, any_one.primary),
        blocks=[*blocks, Note(caveat, "muted")],
        tone="plain" if standing else "warn",
    )


def _headline(result: Estimation, metric: str) -> str:
    estimates = result.estimates.by_name
    found = [
        f"{score_text(estimate.metrics[metric])} under {name} shift"
        for name, estimate in estimates.items()
        if estimate.stands
    ]
    if not found:
        return f"There is no estimate of {metric}: {result.estimates.covariate.reason}."
    before = number(result.reference.metrics[metric].value)
    text = f"Estimated {metric} is {' and '.join(found)}; on the reference it is {before}."
    ruled_out = (name for name, estimate in estimates.items() if estimate.contradicted)
    return " ".join([text, *(f"The data contradict {name} shift." for name in ruled_out)])


def _overview(result: Estimation, metric: str, marks: list[Mark]) -> IntervalChart:
    shown: dict[str, Scored] = {"reference": result.reference}
    shown |= {f"{name} shift": each for name, each in result.estimates.by_name.items()}
    others = [name for name in result.reference.metrics if name != metric]
    like = {name: score.value or None for name, score in result.reference.metrics.items()}

    def row(name: str, scored: Scored) -> Row:
        score = scored.metrics[metric]
        cells: list[str | Cell] = [
            name,
            cell(score.value, like[metric]),
            interval_cell(score, like[metric]),
            *(cell(scored.metrics[other].value, like[other]) for other in others),
        ]
        return Row(cells, "muted" if score.value is None else "plain")

    return IntervalChart(
        table=Table(
            columns=["basis", metric, "95% interval", *others],
            rows=[row(name, scored) for name, scored in shown.items()],
        ),
        intervals=[as_interval(scored.metrics[metric]) for scored in shown.values()],
        axis=metric,
        bar_after=2,
        marks=marks,
    )


def _facts(result: Estimation) -> Facts:
    items = []
    for name, estimate in result.estimates.by_name.items():
        state = "contradicted" if estimate.contradicted else "no estimate"
        text = _ASSUMES[name] if estimate.stands else f"{state}: {estimate.reason}"
        items.append((f"{name.capitalize()} shift", text))
    support = (
        f"the weights are worth {result.effective_sample_size:,.0f} of {result.reference.n:,} "
        f"reference rows; {percent(result.unsupported)} of current rows have no support"
    )
    items.append(("Support", support))
    if result.estimates.label.stands:
        moved = sorted(result.class_shares, key=lambda share: -abs(share.current - share.reference))
        shares = (
            f"{share.name}: {percent(share.reference)} → {percent(share.current)}"
            for share in moved[:_MOST_CLASSES]
        )
        items.append(("Class shares", "; ".join(shares)))
    return Facts(items)
