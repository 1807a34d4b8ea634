"""Label shift: new class shares, and whether they can account for the current rows."""

from dataclasses import dataclass, replace

import numpy as np

from shiftaudit.audits.pairs.answers import Answers, answer_cells
from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.models.base import one_score
from shiftaudit.results.estimate import ClassShare
from shiftaudit.results.wording import p_value, percent
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.phrases import listing
from shiftaudit.stats.intervals import TAIL, critical_value
from shiftaudit.stats.labelshift import Cells, ClassMix
from shiftaudit.stats.stratified import quantile_codes

#: Wrongly ruling an estimate out could let a gate pass, so it takes strong evidence.
ALPHA = 0.005
NEGLIGIBLE_MISFIT = 0.05
LARGEST_SHARE_ERROR = 0.25
ROWS_PER_CELL = 60


@dataclass(frozen=True, slots=True, eq=False)
class LabelShift:
    #: None if the shares cannot be estimated.
    mix: ClassMix | None
    reason: str | None = None
    contradicted: bool = False


def fit_label_shift(pair: Pair, answers: Answers, log_ratios: Floats) -> LabelShift:
    reference, current = answers.predictions
    classes, sizes = len(reference.task.classes), pair.independent_rows
    if not classes:
        return LabelShift(None, "the label is a number, not a class")
    if not answers.on_both_sides:
        lacking = listing(pair.lacking_outputs)
        return LabelShift(None, f"the current rows lack the model's {lacking}")

    def count(codes: Ints) -> Cells:
        cells = Cells.count(
            codes[: len(reference)], reference.truth, codes[len(reference) :], classes
        )
        return replace(cells, reference_rows=sizes.reference, current_rows=sizes.current)

    pred = np.concatenate(
        [
            np.zeros(len(side), int) if side.pred is None else side.pred
            for side in (reference, current)
        ]
    )
    scores = [one_score(side.score) for side in (reference, current) if side.score is not None]
    slices = int(np.clip(min(sizes) // (classes * ROWS_PER_CELL), 1 + (reference.pred is None), 6))
    by_answer = count(answer_cells(pred, np.concatenate(scores) if scores else None, slices))
    mix = ClassMix.fit(by_answer)
    by_looks = count(quantile_codes(log_ratios, int(np.clip(min(sizes) // ROWS_PER_CELL, 2, 10))))
    misfits = by_answer.misfit(mix.ratios), by_looks.misfit(mix.ratios, mix.covariance)
    clear = [each for each in misfits if each.p_value < ALPHA and each.effect > NEGLIGIBLE_MISFIT]
    if clear:
        worst = max(clear, key=lambda each: each.effect)
        reason = (
            f"no mix of the classes looks like the current rows ({percent(worst.effect)} of them "
            f"are out of place, {p_value(worst.p_value)})"
        )
        return LabelShift(mix, reason, contradicted=True)
    if mix.share_errors.max() > LARGEST_SHARE_ERROR:
        return LabelShift(None, "the model tells the classes apart too poorly on so few rows")
    return LabelShift(mix)


def class_shares(mix: ClassMix, classes: tuple[str, ...]) -> list[ClassShare]:
    margins = critical_value(TAIL) * mix.share_errors
    columns = (each.tolist() for each in (mix.reference_shares, mix.shares, margins))
    return [
        ClassShare(
            name=name,
            reference=old,
            current=new,
            low=max(0.0, new - margin),
            high=min(1.0, new + margin),
        )
        for name, old, new, margin in zip(classes, *columns, strict=True)
    ]
