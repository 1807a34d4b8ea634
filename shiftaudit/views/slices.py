"""The view of `slices`."""

from shiftaudit.results.record import Record
from shiftaudit.results.slices import Slice, Slices
from shiftaudit.results.wording import number, percent, score_text
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import (
    Block,
    Cell,
    Facts,
    IntervalChart,
    Note,
    Row,
    Table,
    View,
)
from shiftaudit.views.cells import (
    as_interval,
    cell,
    count_cell,
    interval_cell,
    share_cell,
)
from shiftaudit.views.marks import limit_marks, limit_of, score_marks


def view(record: Record[Slices]) -> View:
    result, metric = record.result, record.result.primary
    overall = result.overall.metrics[metric]
    facts = [(f"Overall {metric}", score_text(overall))]
    search = (
        f"{counted(result.candidates, 'rule')} found in {counted(result.search_rows, 'row')}, "
        f"and {len(result.slices) or 'none'} confirmed on the other {result.confirming_rows:,}"
    )
    if not result.slices:
        caveat = "A slice that is small, mild or not described by these columns can go unseen."
        return View(
            headline=f"No slice has a worse {metric} than the rest by more than chance.",
            blocks=[Facts([*facts, ("Search", search)]), Note(caveat, "muted")],
        )
    facts += [("Outside the slices", score_text(result.rest.metrics[metric])), ("Search", search)]
    rules = Facts([(f"Slice {n}", each.rule) for n, each in enumerate(result.slices, 1)])
    advice = (
        "Rows and errors are counted in the whole table; scores are of the confirming rows alone. "
        "Excess, which ranks the slices, is how far their loss lies above the other rows', in "
        "standard errors. To look into a slice, give its rule to --where in any command."
    )
    blocks: list[Block] = [rules, _chart(record), Note(advice, "muted"), Facts(facts)]
    return View(headline=_headline(result), blocks=blocks, tone="warn")


def _headline(result: Slices) -> str:
    first, metric = result.slices[0], result.primary
    errors = "" if first.share_of_errors is None else percent(first.share_of_errors)
    return (
        f"Where {first.rule}, {metric} is {score_text(first.metrics[metric])}, against "
        f"{number(result.overall.metrics[metric].value)} overall. That is "
        f"{percent(first.share_of_rows)} of the rows{errors and f' and {errors} of the errors'}."
    )


def _chart(record: Record[Slices]) -> IntervalChart:
    result, metric = record.result, record.result.primary
    limit = limit_of(record.settings, result.scales[metric])
    like = result.slices[0].metrics[metric].value
    others = [name for name in result.overall.metrics if name != metric]

    def row(place: int, each: Slice) -> Row:
        score = each.metrics[metric]
        cells = [
            count_cell(place),
            count_cell(each.rows),
            share_cell(each.share_of_errors),
            cell(score.value, like),
            interval_cell(score, like),
            Cell(f"{each.excess:.1f}", each.excess),
            *(cell(each.metrics[name].value) for name in others),
        ]
        broken = limit and score.value is not None and limit.is_broken_by(score.value)
        return Row(cells, "bad" if broken else "warn" if place == 1 else "plain")

    return IntervalChart(
        table=Table(
            columns=["slice", "rows", "of errors", metric, "95% interval", "excess", *others],
            rows=[row(place, each) for place, each in enumerate(result.slices, 1)],
            noun="slice",
        ),
        intervals=[as_interval(each.metrics[metric]) for each in result.slices],
        axis=metric,
        bar_after=4,
        marks=[*score_marks("overall", result.overall.metrics[metric].value), *limit_marks(limit)],
    )
