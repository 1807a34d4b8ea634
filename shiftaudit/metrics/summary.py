"""From measured groups to the ranked result: the worst group, its interval, and the averages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np
from msgspec.structs import asdict, replace

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.measured import Measured, plain, undefined_score
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Group, Grouped, Key, Scale, Score, Summary, Worst
from shiftaudit.runtime.arrays import Bools, Floats
from shiftaudit.stats.intervals import TAIL, Bounds
from shiftaudit.tables.groupings import Values

#: Past this many combinations, listing the empty ones tells nobody anything.
_MOST_COMBINATIONS = 10_000


@dataclass(frozen=True, slots=True)
class MeasuredGrouping:
    columns: Sequence[str]
    values: Sequence[Values]
    measured: Measured


def summarise(
    overall: Measured,
    groupings: Sequence[MeasuredGrouping],
    exclusions: Exclusions,
    *,
    runs: int = 1,
    mix: Mapping[Values, float] | None = None,
) -> Grouped:
    """`mix` gives a share to groups of the first grouping."""
    metrics, primary = overall.metrics, overall.metrics[0]
    total = overall.scored()[0]
    groups = []
    for grouping in groupings:
        for values, (size, scores) in zip(
            grouping.values, grouping.measured.sizes_and_scores(), strict=True
        ):
            key = dict(zip(grouping.columns, values, strict=True))
            group = Group(n=size, metrics=scores, key=key)
            excluded = exclusions.reason(key, group, primary.name, runs)
            groups.append(replace(group, excluded=excluded) if excluded else group)
    included = np.array([group.excluded is None for group in groups], dtype=bool)

    worst, summary = {}, {}
    for metric in metrics:
        name, value = metric.name, _values(groupings, metric)
        ranked = included & np.isfinite(value)
        worst[name] = worst_of(metric, groupings, included)
        adjusted = None if mix is None else _adjusted(groupings[0], name, mix)
        summary[name] = _summary(
            metric.scale, value[ranked], worst[name], total.metrics[name], adjusted
        )

    badness = primary.scale.badness(_values(groupings, primary))
    order = np.lexsort((-badness, ~included))
    return Grouped(
        primary=primary.name,
        overall=total,
        groups=[groups[index] for index in order.tolist()],
        worst=worst,
        summary=summary,
        scales={metric.name: metric.scale for metric in metrics},
        groupings=[list(grouping.columns) for grouping in groupings],
        empty=[key for grouping in groupings for key in _empty_combinations(grouping)],
        runs=runs,
    )


def _values(groupings: Sequence[MeasuredGrouping], metric: Metric) -> Floats:
    return np.concatenate([each.measured.estimates[metric.name].value for each in groupings])


def worst_of(metric: Metric, groupings: Sequence[MeasuredGrouping], included: Bools) -> Worst:
    """`included` marks the groups to rank, through all the groupings in turn."""
    scale, value = metric.scale, _values(groupings, metric)
    ranked = included & np.isfinite(value)
    if scale.direction == "none" or not ranked.any():
        reason = "neither direction is better" if ranked.any() else "no group has a score to rank"
        return Worst(**asdict(undefined_score(reason)), key=None)

    def badness_bounds(tail: float) -> Bounds:
        parts = [grouping.measured.bounds(metric, tail) for grouping in groupings]
        low, high = (np.concatenate(side)[ranked] for side in zip(*parts, strict=True))
        ends = np.sort([scale.badness(low), scale.badness(high)], axis=0)
        if scale.direction == "zero":
            ends[0, (low <= 0) & (high >= 0)] = 0
        return ends[0], ends[1]

    # The truly worst group is within its own bound, so the furthest bound needs no correction.
    # But any group can look bad by luck, so the bound on the good side is shared among them.
    chances = int(ranked.sum()) * (2 if scale.direction == "zero" else 1)
    at_worst = badness_bounds(TAIL)[1].max()
    at_best = badness_bounds(TAIL / chances)[0].max()
    index = int(np.argmax(np.where(ranked, scale.badness(value), -np.inf)))
    sign = np.copysign(1, value[index]) if scale.direction == "zero" else scale.badness(1.0)
    low, high = plain(np.sort(sign * np.array([at_best, at_worst])) + 0.0)
    for grouping in groupings:
        if index < len(grouping.values):
            break
        index -= len(grouping.values)
    (own,) = grouping.measured.scores(metric, slice(index, index + 1))
    key = dict(zip(grouping.columns, grouping.values[index], strict=True))
    return Worst(**asdict(replace(own, low=low, high=high)), key=key)


def _summary(
    scale: Scale, values: Floats, worst: Score, overall: Score, adjusted: float | None
) -> Summary:
    if not len(values):
        return Summary(mean_of_groups=None, p10=None, gap=None, adjusted=adjusted)
    sizes = np.abs(values) if scale.direction == "zero" else values
    share = 0.9 if scale.direction in ("lower", "zero") else 0.1
    # As `np.quantile` has it, which would import `numpy.ma` to say so.
    p10 = np.interp(share * (len(sizes) - 1), np.arange(len(sizes)), np.sort(sizes))
    gap = None
    if worst.value is not None and overall.value is not None:
        gap = scale.badness(worst.value) - scale.badness(overall.value)
    return Summary(mean_of_groups=float(values.mean()), p10=float(p10), gap=gap, adjusted=adjusted)


def _adjusted(grouping: MeasuredGrouping, name: str, mix: Mapping[Values, float]) -> float | None:
    """Undefined if the mix gives a share to a group that has no score."""
    scores = dict(zip(grouping.values, grouping.measured.estimates[name].value, strict=True))
    parts = [share * scores.get(values, np.nan) for values, share in mix.items() if share]
    return plain(np.array([sum(parts) / sum(mix.values())]))[0]


def _empty_combinations(grouping: MeasuredGrouping) -> list[Key]:
    if len(grouping.columns) < 2 or len(grouping.values) > _MOST_COMBINATIONS:
        return []
    levels = [dict.fromkeys(column) for column in zip(*grouping.values, strict=True)]
    if prod(map(len, levels)) > _MOST_COMBINATIONS:
        return []
    present = set(grouping.values)
    return [
        dict(zip(grouping.columns, values, strict=True))
        for values in product(*levels)
        if values not in present
    ]
