"""The change in performance, split into what the moved inputs explain and the rest."""

import math

from shiftaudit.audits.pairs.answers import Answers, reweighted
from shiftaudit.audits.shift.diagnosis import Labelled
from shiftaudit.metrics.evaluator import score
from shiftaudit.metrics.measured import undefined_score
from shiftaudit.results.scores import Score
from shiftaudit.results.shift import Performance
from shiftaudit.runtime.arrays import Ints
from shiftaudit.stats.importance import importance_weights

NO_SUPPORT = "the reference does not cover the current inputs"


def split_change(answers: Answers, rows: Labelled, sampled: Ints) -> Performance:
    """`sampled` says which of the reference's predictions the labelled reference rows are."""
    metric = answers.metrics[0]
    reference, current = (score(side, answers.metrics) for side in answers.predictions)
    before, now = reference.metrics[metric.name], current.metrics[metric.name]
    explained = rest = undefined_score(NO_SUPPORT)
    if rows.is_supported:
        sample = answers.predictions.reference.take(sampled)
        weights = importance_weights(rows.log_ratios[~rows.is_current])
        plain, weighted = (
            score(each, [metric]).metrics[metric.name]
            for each in (sample, reweighted(sample, weights))
        )
        explained = _difference(weighted, plain, same_rows=True)
        rest = _difference(now, _moved(weighted, _difference(before, plain).value or 0.0))
    return Performance(
        metric=metric.name,
        scale=metric.scale,
        reference=reference,
        current=current,
        change=_difference(now, before),
        explained=explained,
        rest=rest,
    )


def _moved(found: Score, by: float) -> Score:
    value, low, high = (None if x is None else x + by for x in (found.value, found.low, found.high))
    return Score(
        value=value, low=low, high=high, se=found.se, n_effective=None, reason=found.reason
    )


def _difference(later: Score, earlier: Score, *, same_rows: bool = False) -> Score:
    """The interval adds the two intervals' arms in quadrature (Zou and Donner 2008).

    That is too wide for two scores of the same rows, whose difference gets no interval.
    """
    if later.value is None or earlier.value is None:
        return undefined_score(later.reason or earlier.reason or "")
    change, values = later.value - earlier.value, (later.value, earlier.value)

    def bound(sign: int, ends: tuple[float | None, float | None]) -> float | None:
        if same_rows or ends[0] is None or ends[1] is None:
            return None
        return change + sign * math.hypot(ends[0] - values[0], ends[1] - values[1])

    low, high = bound(-1, (later.low, earlier.high)), bound(1, (later.high, earlier.low))
    return Score(value=change, low=low, high=high, se=None, n_effective=None)
