"""Retraining policies side by side, and each refit against the model that it replaced."""

from shiftaudit.results.backtest import PERIOD, Backtest, Policy, Refit
from shiftaudit.results.record import Record
from shiftaudit.results.scores import SIGNIFICANCE, Score, key_text
from shiftaudit.results.wording import number, p_value
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Curve,
    CurveChart,
    Facts,
    Heading,
    IntervalChart,
    Note,
    Point,
    Row,
    Table,
    Tone,
    View,
)
from shiftaudit.views.cells import (
    as_interval,
    cell,
    count_cell,
    table_of,
)


def view(record: Record[Backtest]) -> View:
    backtest = record.result
    best = backtest.policies[0]
    never = next(policy for policy in backtest.policies if policy.policy == "never")
    others = [policy for policy in backtest.policies if policy.refits]
    shown = [*others[:1], never]
    periods = backtest.periods
    facts = [
        ("Replayed", f"{counted(len(periods), 'period')}, {periods[0]} to {periods[-1]}"),
        ("First model", f"fitted on {counted(backtest.first_trained_on, 'row')}"),
        ("Label delay", record.settings.get("label_delay", "none")),
    ]
    legend = "worse: refits that did worse than the model they replaced, on the same later rows."
    if idle := [p.policy for p in backtest.policies if not p.refits and p is not never]:
        legend += f" Never triggered, and so the same as never: {'; '.join(idle)}."
    blocks: list[Block] = [
        _policies([p for p in backtest.policies if p.refits or p is never]),
        Note(legend, "muted"),
        _chart(backtest, shown, f"{best.primary} by period", essential=True),
        *(_chart(backtest, [policy, never], policy.policy) for policy in others[1:]),
        *_refits(others),
        Facts(facts),
    ]
    return View(headline=_headline(best, never), blocks=blocks)


def _overall(policy: Policy) -> Score:
    return policy.overall.metrics[policy.primary]


def _worse(policy: Policy) -> int:
    return sum(bool(refit.worse) for refit in policy.comparisons)


def _headline(best: Policy, never: Policy) -> str:
    metric, without = best.primary, number(_overall(never).value)
    if not best.refits:
        return f"No policy beat never retraining, which has {metric} {without}."
    text = (
        f"The best policy is '{best.policy}': {metric} {number(_overall(best).value)} against "
        f"{without} without retraining, for {counted(best.refits, 'refit')}"
    )
    text += f", of which {_worse(best):,} made things worse." if _worse(best) else "."
    if best.p_better is not None and best.p_better > SIGNIFICANCE:
        text += f" Sampling noise could explain the gain ({p_value(best.p_better)})."
    return text


def _policies(policies: list[Policy]) -> IntervalChart:
    first = policies[0]
    metric, like = first.primary, _overall(first).value
    rows = []
    for policy in policies:
        worst = policy.worst[metric]
        cells: list[str | Cell] = [
            policy.policy,
            cell(_overall(policy).value, like),
            count_cell(policy.refits),
            count_cell(_worse(policy)),
            Cell(f"{(worst.key or {}).get(PERIOD)}: {number(worst.value, like)}", worst.value),
        ]
        if group := policy.worst_group:
            text = f"{key_text(group.key or {})}: {number(group.value, like)}"
            cells.append(Cell(text, group.value))
        rows.append(Row(cells, "good" if policy is first else "plain"))
    columns = ["policy", metric, "refits", "worse", "worst period"]
    columns += ["worst group"] if first.worst_group else []
    return IntervalChart(
        table=Table(columns=columns, rows=rows, noun="policy"),
        intervals=[as_interval(_overall(policy)) for policy in policies],
        axis=metric,
        bar_after=5,
    )


def _chart(
    backtest: Backtest, policies: list[Policy], title: str, essential: bool = False
) -> CurveChart:
    curves = []
    for policy in policies:
        scores = {group.key[PERIOD]: group.metrics[policy.primary] for group in policy.groups}
        worse = {refit.period for refit in policy.comparisons if refit.worse}
        points = [
            Point(
                x=index,
                y=scores[period].value,
                low=scores[period].low,
                high=scores[period].high,
                tone="bad" if period in worse else "plain",
            )
            for index, period in enumerate(backtest.periods)
            if period in scores
        ]
        curves.append(Curve(policy.policy, points))
    return CurveChart(
        title=title,
        x_axis="period",
        y_axis=policies[0].primary,
        curves=curves,
        x_labels=backtest.periods,
        singled_out="a refit that made things worse",
        essential=essential,
    )


def _refits(policies: list[Policy]) -> list[Block]:
    """The leading policy's refits, then those of the others that did harm."""
    if not policies:
        return []
    leader, *rest = policies
    refits = [(leader, refit) for refit in leader.comparisons]
    refits += [
        (policy, refit)
        for policy in rest
        for refit in policy.comparisons
        if refit.p_worse <= SIGNIFICANCE
    ]
    like = _overall(leader).value
    columns = ["policy", "from", f"new {leader.primary}", "old", "trained on", "tested on"]
    return [
        Heading("Each refit against the model that it replaced"),
        table_of(columns, refits, lambda each: _refit_row(*each, like), "refit"),
        Note(
            "The leading policy's refits, then any of the others' that were worse beyond noise.",
            "muted",
        ),
    ]


def _refit_row(policy: Policy, refit: Refit, like: float | None) -> Row:
    scores = cell(refit.new.value, like), cell(refit.old.value, like)
    sizes = count_cell(refit.trained_on), count_cell(refit.n)
    tone: Tone = "bad" if refit.p_worse <= SIGNIFICANCE else "warn" if refit.worse else "plain"
    return Row([policy.policy, refit.period, *scores, *sizes], tone)
