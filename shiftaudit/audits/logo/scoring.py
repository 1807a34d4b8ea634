"""From scored folds to one target's result."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
from msgspec.structs import asdict

from shiftaudit.audits.logo.folding import Folding
from shiftaudit.audits.logo.overlap import only_in_own_fold, share_by_fold
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.estimate import Estimate, across_runs
from shiftaudit.metrics.evaluator import measure
from shiftaudit.metrics.measured import Measured
from shiftaudit.results.logo import TAGS, Fold, Generalisation, Tag, TagSummary
from shiftaudit.results.scores import Group, Grouped, Score, Scored, identity
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.stats.intervals import Bounds
from shiftaudit.tables.predictions import Predictions


def tagged(
    grouped: Grouped,
    folding: Folding,
    clusters: Ints | None = None,
    details: Sequence[Mapping[str, Any]] | None = None,
) -> Generalisation:
    """`details` are more of each `Fold`'s fields, in the folding's order."""
    placements, codes = folding.placements(), folding.grouping.codes
    index_of = {identity(placement.key): index for index, placement in enumerate(placements)}
    shared = None
    if clusters is not None:
        shared = share_by_fold(
            ~only_in_own_fold(clusters, codes), codes, folding.grouping.sizes
        ).tolist()

    def fold(group: Group) -> Fold:
        index = index_of[identity(group.key)]
        fields = asdict(group) | asdict(placements[index])
        fields.update(details[index] if details else {}, index=index)
        fields.setdefault("in_distribution")
        return Fold(**fields, shared_clusters=shared and shared[index])

    folds = sorted(map(fold, grouped.groups), key=lambda fold: fold.excluded is not None)
    fields = asdict(grouped)
    fields["groups"] = folds
    return Generalisation(
        **fields,
        column=folding.name,
        ordered=folding.ordered,
        tags=_by_tag(folds, grouped.primary),
    )


def unscored(folding: Folding) -> Grouped:
    """The folds and their sizes, where no model gives them a score."""
    grouping = folding.grouping
    return Grouped(
        primary="",
        overall=Scored(n=len(grouping.codes), metrics={}),
        groups=[
            Group(n=size, metrics={}, key=key)
            for size, key in zip(grouping.sizes.tolist(), grouping.keys, strict=True)
        ],
        worst={},
        summary={},
        scales={},
        groupings=[list(grouping.columns)],
    )


def over_folds(
    rows: Predictions, codes: Ints, folds: Sequence[Fold], metric: Metric
) -> Score | None:
    """The mean over the ranked folds within each run, and its spread from run to run."""
    ranked = [fold.index for fold in folds if fold.excluded is None]
    if rows.run is None or not ranked:
        return None
    runs, single = rows.runs, replace(rows, run=None, runs=1)
    cells = measure(single, codes.astype(np.intp) * runs + rows.run, len(folds) * runs, [metric])

    def mean(values: Floats) -> Floats:
        return np.asarray(values.reshape(-1, runs)[ranked].mean(axis=0))

    def bounds(tail: float) -> Bounds:
        low, high = cells.bounds(metric, tail)
        return mean(low), mean(high)

    found = cells.estimates[metric.name]
    by_run = Estimate(
        value=mean(found.value),
        se=mean(found.se),
        n_effective=mean(found.n_effective),
        bounds=bounds,
        reason="a fold has no score",
    )
    estimate = across_runs(by_run, np.ones((1, runs), dtype=bool))
    [scored] = Measured([metric], np.array([len(rows)]), {metric.name: estimate}).scored()
    return scored.metrics[metric.name]


def _by_tag(folds: Sequence[Fold], metric: str) -> dict[Tag, TagSummary]:
    def value(scored: Scored | None) -> float | None:
        return scored.metrics[metric].value if scored and metric else None

    def mean(values: Sequence[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return fmean(known) if known and len(known) == len(values) else None

    summaries = {}
    for tag in TAGS:
        own = [fold for fold in folds if fold.tag == tag and fold.excluded is None]
        if own:
            ranked = [fold for fold in own if value(fold) is not None or not metric]
            summaries[tag] = TagSummary(
                folds=len(ranked),
                mean=mean([value(fold) for fold in ranked]),
                in_distribution=mean([value(fold.in_distribution) for fold in ranked]),
                gap=mean([fold.gap for fold in ranked]),
            )
    return summaries
