"""Retraining policies side by side, and each refit against the model that it replaced."""

from shiftaudit.results.backtest import PERIOD, Backtest, Policy, Refit
from shiftaudit.results.record import Record
from shiftaudit.results.scores import Score, key_text
from shiftaudit.results.wording import number
from shiftaudit.runtime.errors import counted
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Curve,
    CurveChart,
    Facts,
    Heading,
    Note,
    Point,
    Row,
    Table,
    TidyRow,
    View,
)
from shiftaudit.views.grouped import MOST_ROWS, cell
from shiftaudit.views.tidy import tidy_grouped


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
    blocks: list[Block] = [
        _policies(backtest),
        Note("worse: refits that did worse than the model they replaced would have.", "muted"),
        _chart(backtest, shown, f"{best.primary} by period", essential=True),
        *(_chart(backtest, [policy, never], policy.policy) for policy in others[1:]),
        *_refits(others),
        Facts(facts),
    ]
    return View(headline=_headline(best, never), blocks=blocks)


def tidy(backtest: Backtest) -> list[TidyRow]:
    return [
        row | {"refits": policy.refits}
        for policy in backtest.policies
        for row in tidy_grouped(policy, {"policy": policy.policy})
    ]


def _overall(policy: Policy) -> Score:
    return policy.overall.metrics[policy.primary]


def _headline(best: Policy, never: Policy) -> str:
    metric, without = best.primary, number(_overall(never).value)
    if not best.refits:
        return f"No policy beat never retraining, which has {metric} {without}."
    worse = sum(bool(refit.worse) for refit in best.comparisons)
    return (
        f"Best policy: {best.policy}. It has {metric} {number(_overall(best).value)}, against "
        f"{without} without retraining, for {counted(best.refits, 'refit')}"
        + (f", of which {worse:,} made things worse." if worse else ".")
    )


def _policies(backtest: Backtest) -> Table:
    first = backtest.policies[0]
    metric, like = first.primary, _overall(first).value
    grouped = first.worst_group is not None
    rows = []
    for policy in backtest.policies:
        worst, worse = policy.worst[metric], sum(bool(refit.worse) for refit in policy.comparisons)
        cells: list[str | Cell] = [
            policy.policy,
            cell(_overall(policy).value, like),
            Cell(f"{policy.refits:,}", policy.refits),
            Cell(f"{worse:,}", worse),
            (worst.key or {}).get(PERIOD) or "",
            cell(worst.value, like),
        ]
        if group := policy.worst_group:
            cells.append(
                Cell(f"{key_text(group.key or {})}: {number(group.value, like)}", group.value)
            )
        rows.append(Row(cells, "good" if policy is first else "plain"))
    columns = ["policy", metric, "refits", "worse", "worst period", f"its {metric}"]
    return Table(columns=columns + ["worst group"] * grouped, rows=rows, noun="policy")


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
        essential=essential,
    )


def _refits(policies: list[Policy]) -> list[Block]:
    """The leading policy's refits, then those of the others that did harm."""
    if not policies:
        return []
    leader, *rest = policies
    refits = [(leader, refit) for refit in leader.comparisons]
    refits += [(policy, refit) for policy in rest for refit in policy.comparisons if refit.worse]
    like = _overall(leader).value
    return [
        Heading(f"Refits of {leader.policy}" + ", and others that did harm" * bool(rest)),
        Table(
            columns=["policy", "from", f"new {leader.primary}", "old", "trained on", "tested on"],
            rows=[_refit_row(policy, refit, like) for policy, refit in refits[:MOST_ROWS]],
            noun="refit",
            more=max(0, len(refits) - MOST_ROWS),
        ),
    ]


def _refit_row(policy: Policy, refit: Refit, like: float | None) -> Row:
    scores = cell(refit.new.value, like), cell(refit.old.value, like)
    sizes = Cell(f"{refit.trained_on:,}", refit.trained_on), Cell(f"{refit.n:,}", refit.n)
    return Row([policy.policy, refit.period, *scores, *sizes], "bad" if refit.worse else "plain")
