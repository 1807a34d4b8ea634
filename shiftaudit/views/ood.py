"""The view of `ood`."""

from dataclasses import replace

from shiftaudit.results.ood import FLAG_RATE, Strangeness
from shiftaudit.results.record import Record
from shiftaudit.results.scores import SIGNIFICANCE, key_text
from shiftaudit.results.wording import number, p_value, percent
from shiftaudit.views.blocks import Block, Facts, Heading, Mark, Note, View
from shiftaudit.views.grouped import group_chart, group_footnotes
from shiftaudit.views.marks import limit_marks, limit_of

_METHODS = {
    "knn": "distance to the nearest reference rows",
    "mahalanobis": "Mahalanobis distance from the reference's centre",
    "density": "negative log density under a Gaussian mixture",
    "ensemble": "disagreement within an ensemble",
    "max-probability": "1 − the largest class probability",
}
_WEAK = (
    "Maximum probability is the weak score: a model is often surest far from its data. "
    "Few flags here mean little; try --method knn."
)


def view(record: Record[Strangeness]) -> View:
    result, flagged = record.result, record.result.flagged
    limit = limit_of(record.settings, flagged.scale)
    expected = Mark(f"{result.alpha:g} with no shift", result.alpha)
    threshold = (
        f"a score over {number(result.threshold)}, set on {result.calibration_rows:,} reference "
        "rows held apart"
    )
    blocks: list[Block] = [
        replace(group_chart(flagged, limit), marks=[expected, *limit_marks(limit)]),
        *group_footnotes(flagged),
        Facts([("Score", _METHODS[result.method]), ("Flagged at", threshold)]),
    ]
    rate = flagged.overall.metrics[FLAG_RATE].value or 0.0
    if rate:
        blocks.append(Note("--write-rows FILE gives each row's score and flag.", "muted"))
    if result.method == "max-probability":
        blocks.append(Note(_WEAK, "warn"))
    if result.performance:
        blocks += [Heading("Performance on flagged rows"), group_chart(result.performance)]
        blocks += group_footnotes(result.performance)
    excess = rate > result.alpha and result.p_value <= SIGNIFICANCE
    return View(
        headline=_headline(result, rate, excess), blocks=blocks, tone="warn" if excess else "plain"
    )


def _headline(result: Strangeness, rate: float, excess: bool) -> str:
    rows, worst = result.flagged.overall.n, result.flagged.worst[FLAG_RATE]
    text = (
        f"{round(rate * rows):,} of {rows:,} current rows are flagged ({percent(rate)}), where "
        f"{percent(result.alpha)} would be with no shift"
    )
    text += f" ({p_value(result.p_value)})." if excess else "."
    if worst.key and worst.value:
        text += f" Most often in {key_text(worst.key)}: {percent(worst.value)}."
    return text
