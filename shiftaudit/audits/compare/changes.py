"""What each model changes against the first, group by group."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.differences import Pairing, paired_difference
from shiftaudit.metrics.evaluator import TalliedGrouping
from shiftaudit.metrics.measured import by_group, records
from shiftaudit.metrics.pairs import fixed_and_broken
from shiftaudit.results.compare import Change, Changes, Difference
from shiftaudit.results.scores import Grouped, Key, identity
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.parallel import Workers
from shiftaudit.stats.intervals import TAIL
from shiftaudit.stats.multiplicity import holm

_FIELDS = ("value", "low", "high", "se", "n_effective", "p_value", "p_worse")
_VALUE, _P_VALUE, _P_WORSE = map(_FIELDS.index, ("value", "p_value", "p_worse"))


@dataclass(frozen=True, slots=True)
class Figures:
    """One model's, for all the rows and then for each group of each grouping."""

    sizes: Ints
    #: Rows fixed and broken, if the table shows which are right.
    counts: Ints | None
    #: Metrics by `_FIELDS` by groups, with the p-values not yet corrected.
    differences: Floats
    reasons: Sequence[str]

    @classmethod
    def of(
        cls,
        sides: Sequence[Sequence[TalliedGrouping]],
        metrics: Sequence[Metric],
        runs: int,
        workers: Workers,
    ) -> Self:
        """`sides` are the first model's groupings, this one's and their joint ones."""

        def of_grouping(own: Sequence[TalliedGrouping]) -> "Figures":
            pairing, count = Pairing(*(each.ledger for each in own)), len(own[0].values)
            sizes = pairing.joint.sizes(count * runs).reshape(count, runs).sum(axis=1)
            rows = fixed_and_broken(pairing.joint, count * runs)
            counts = None if rows is None else np.reshape(rows, (2, count, runs)).sum(axis=2)
            found, reasons = zip(
                *(_difference(pairing, count, m, runs) for m in metrics), strict=True
            )
            return cls(sizes, counts, np.stack(found), reasons)

        parts = list(workers.stream(of_grouping, zip(*sides, strict=True)))
        counts = [part.counts for part in parts if part.counts is not None]
        return cls(
            np.concatenate([part.sizes for part in parts]),
            np.hstack(counts) if counts else None,
            np.concatenate([part.differences for part in parts], axis=2),
            parts[0].reasons,
        )


def _difference(pairing: Pairing, count: int, metric: Metric, runs: int) -> tuple[Floats, str]:
    found, p_worse = paired_difference(pairing, count, metric, runs)
    value, width = found.value, metric.scale.width
    low, high = found.test.bounds(TAIL)
    low, high = np.minimum(np.fmax(low, -width), value), np.maximum(np.fmin(high, width), value)
    figures = np.stack(
        [value, low, high, found.se, found.n_effective, found.test.p_either, p_worse]
    )
    return np.where(np.isnan(value), np.nan, figures), f"{found.reason}, for one model or both"


def find_changes(
    groupings: Sequence[TalliedGrouping],
    figures: Sequence[Figures],
    metrics: Sequence[Metric],
    models: Sequence[Grouped],
) -> list[Changes]:
    """For each model but the first. A metric's tests, in all groups and models, are one family."""
    keys: list[Key] = [{}]
    keys += [dict(zip(g.columns, v, strict=True)) for g in groupings for v in g.values]
    excluded = [[None, *_exclusions(model, keys[1:])] for model in models[1:]]
    tested = np.array([[why is None for why in own] for own in excluded])
    every = np.stack([each.differences for each in figures], axis=2)
    adjusted = np.stack(
        [[_corrected(own[p], tested) for p in (_P_VALUE, _P_WORSE)] for own in every]
    )
    every[:, _P_WORSE] = adjusted[:, 1]
    every = np.concatenate([every, adjusted[:, :1]], axis=1)

    changes = []
    for index, own in enumerate(figures):
        by_metric = {
            metric.name: records(partial(_record, reason), list(columns))
            for metric, reason, columns in zip(
                metrics, own.reasons, every[:, :, index], strict=True
            )
        }
        counts = [[None] * len(keys)] * 2 if own.counts is None else own.counts.tolist()
        overall, *groups = (
            Change(key=key, n=size, fixed=fixed, broken=broken, differences=found, excluded=why)
            for key, size, fixed, broken, found, why in zip(
                keys, own.sizes.tolist(), *counts, by_group(by_metric), excluded[index], strict=True
            )
        )
        harm = _harm(models[0], keys[1:], own.differences[0, _VALUE, 1:])
        order = np.lexsort((-harm, ~tested[index, 1:]))
        changes.append(Changes(overall=overall, groups=[groups[n] for n in order.tolist()]))
    return changes


def _corrected(p_values: Floats, tested: Bools) -> Floats:
    """Of models by groups. The first column, of all the rows, is a family of its own."""
    p_values = np.where(tested, p_values, np.nan)
    of_groups = holm(p_values[:, 1:].ravel()).reshape(len(p_values), -1)
    return np.column_stack([holm(p_values[:, 0]), of_groups])


def _exclusions(model: Grouped, keys: Sequence[Key]) -> list[str | None]:
    why = {identity(group.key): group.excluded for group in model.groups if group.excluded}
    return [why.get(identity(key)) for key in keys] if why else [None] * len(keys)


def _harm(first: Grouped, keys: Sequence[Key], difference: Floats) -> Floats:
    scale = first.scale
    if scale.direction != "zero":
        return difference * scale.badness(1.0)
    scores = {identity(group.key): group.metrics[first.primary].value for group in first.groups}
    before = np.array([scores[identity(key)] for key in keys], float)
    return np.asarray(np.abs(before + difference) - np.abs(before))


def _record(reason: str, *figures: float | None) -> Difference:
    named = dict(zip((*_FIELDS, "p_adjusted"), figures, strict=True))
    return Difference(**named, reason=reason if named["value"] is None else None)
