"""Reduces the reference, and each batch that is new, to the numbers that the monitors need."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec.structs import replace

from shiftaudit.audits.drift.gathering import Gathered
from shiftaudit.audits.drift.outputs import Labelled, Outputs, predict_outputs, read_outputs
from shiftaudit.audits.drift.state import Scoring, State, Summary, packed
from shiftaudit.audits.streams.batching import in_order, reference_parts
from shiftaudit.audits.streams.inputs import InputStreams, Observed
from shiftaudit.audits.streams.performance import PerformanceStreams
from shiftaudit.metrics.evaluator import evaluate, measure, score
from shiftaudit.models.base import Model
from shiftaudit.models.choosing import Chosen, choose_features
from shiftaudit.models.features import Features
from shiftaudit.models.reading import read_features
from shiftaudit.models.scoring import roles_of
from shiftaudit.options.drift import DriftOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Scored, Worst
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.errors import InputError, listing
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import Grouping, grouping_columns, read_grouping
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True, kw_only=True)
class Summarised:
    #: Each feature's kind.
    features: dict[str, str]
    streams: InputStreams
    reference: Observed
    scoring: Scoring | None
    #: Of each part of the reference; empty with no labels.
    reference_performance: list[bytes]
    reference_scored: Scored | None
    #: Of the batches that had none.
    summaries: dict[str, Summary]
    #: Whether a model has a say, so that performance is watched wherever labels come.
    has_outputs: bool
    inferred: dict[str, Any]
    notes: list[str]


def summarise(
    gathered: Gathered, state: State, model: Model | None, options: DriftOptions
) -> Summarised:
    feed, header, roles = gathered.feed, gathered.header, gathered.roles
    fresh = [label for label in gathered.watched if feed.seen[label].summary is None]
    pieces = [*gathered.reference, *(feed.rows[label] for label in fresh)]
    table = in_order(gathered.table, np.concatenate(pieces))
    edges = np.cumsum([0, *map(len, pieces)])
    parts = reference_parts(edges[: len(gathered.reference) + 1])
    bounds, size = edges[len(gathered.reference) :], int(parts[-1])
    reference = table.take(np.arange(size))

    chosen = _choose(gathered, reference, state, model, options)
    kinds = state.features or {name: _kind(reference, table, name) for name in chosen.names}
    read = options.workers.stream(lambda name: read_features(table, [name], kinds), chosen.names)
    features = [column for one in read for column in one]
    by = grouping_columns(header, options.by)
    grouped = [column for columns in by for column in columns]
    bins = find_edges(header, options.bins, grouped, reference)
    groupings = [read_grouping(table, columns, bins) for columns in by]
    if model is None:
        outputs = read_outputs(table, size, roles, options)
    else:
        groups = groupings[0] if groupings else None
        given = Features(tuple(features))
        outputs = predict_outputs(model, table, given, size, roles, groups, options)

    extra = [column for column in outputs.columns if column.name not in kinds]
    watched = Features((*features, *extra))
    if not watched.columns:
        raise InputError(f"{table.name} and the reference share no column that can be watched.")
    streams = InputStreams(watched.take(slice(size)), options.workers)
    with_tests = bool(options.state) or options.all_monitors or options.monitor != "cusum"
    summaries = _summaries(streams.read(watched, bounds, with_tests=with_tests))
    scoring, performance, scored, labelled = (
        state.scoring,
        [b""] * (len(parts) - 1),
        None,
        outputs.labelled,
    )
    if labelled:
        scorer = _Scorer(labelled, groupings, size, options)
        scoring, performance = scorer.scoring, scorer.performance(parts)
        summaries = scorer.added_to(summaries, bounds)
        known = labelled.predictions.take(labelled.rows < size)
        scored = score(known, labelled.plan.metrics) if len(known) else None
    return Summarised(
        features=kinds,
        streams=streams,
        reference=streams.read(watched, parts),
        scoring=scoring,
        reference_performance=performance,
        reference_scored=scored,
        summaries=dict(zip(fresh, summaries, strict=True)),
        has_outputs=bool(model or roles.pred or roles.score),
        inferred=_inferred(gathered, outputs, model) | {"features": list(kinds), "bin_edges": bins},
        notes=[*chosen.notes, *outputs.notes, *(labelled.notes if labelled else ())],
    )


def _choose(
    gathered: Gathered, reference: Table, state: State, model: Model | None, options: DriftOptions
) -> Chosen:
    """From the reference alone, so that the choice does not depend on how the rest is fed."""
    if state.features is not None:
        return Chosen(tuple(state.features), {})
    roles = gathered.roles
    taken = gathered.unshared | gathered.cutter.roles | roles_of(gathered.header, options, roles)
    needed = model.columns if model else None
    try:
        chosen = choose_features(gathered.header, reference, options, taken, needed)
    except InputError:
        # A log of predictions has no features, and is still worth watching.
        if model or options.features or not (roles.pred or roles.score):
            raise
        return Chosen((), {})
    if absent := [name for name in chosen.names if name in gathered.unshared]:
        raise InputError(
            f"The reference and the data do not both have {listing(absent)}. "
            "Add it, or leave it out of the features."
        )
    return chosen


def _kind(reference: Table, table: Table, column: str) -> str:
    """A column with no values in the reference has no kind there."""
    is_empty = reference.columns[column].null_count == reference.rows
    return (table if is_empty else reference).kind(column)


def _summaries(observed: Observed) -> list[Summary]:
    readings = observed.readings
    stacked = np.stack([readings.value, readings.rows, readings.row_variance, observed.natural], 1)
    return [
        Summary(inputs=packed(inputs), p_values=packed(p_values), new_categories=new)
        for inputs, p_values, new in zip(stacked, observed.p_values, observed.new, strict=True)
    ]


def _inferred(gathered: Gathered, outputs: Outputs, model: Model | None) -> dict[str, Any]:
    named = {"model": model and model.name}
    if outputs.labelled:
        return outputs.labelled.plan.inferred | named
    return {"pred": gathered.roles.pred, "score": list(gathered.roles.score)} | named


class _Scorer:
    def __init__(
        self, labelled: Labelled, groupings: Sequence[Grouping], size: int, options: DriftOptions
    ) -> None:
        self._labelled, self._options = labelled, options
        self._metrics = labelled.plan.metrics
        self._groupings = [grouping.take(labelled.rows) for grouping in groupings]
        columns = [column for grouping in groupings for column in grouping.columns]
        self._streams = PerformanceStreams(
            self._metrics[0],
            [grouping.take(slice(size)) for grouping in groupings],
            Exclusions.of(options, columns),
        )
        self.scoring = Scoring(
            primary=self._metrics[0].name,
            scales={metric.name: metric.scale for metric in self._metrics},
            keys=self._streams.keys,
        )

    def performance(self, bounds: Ints) -> list[bytes]:
        rows, batch = self._within(bounds)
        groupings = [grouping.take(rows) for grouping in self._groupings]
        predictions = self._labelled.predictions.take(rows)
        measured: Floats = self._streams.read(predictions, batch, len(bounds) - 1, groupings)
        return [packed(part) for part in measured]

    def added_to(self, summaries: list[Summary], bounds: Ints) -> list[Summary]:
        rows, batch = self._within(bounds)
        if not len(batch):
            return summaries
        predictions = self._labelled.predictions.take(rows)
        scores = measure(predictions, batch, len(summaries), self._metrics).scored()
        spans = pairwise(self._labelled.rows.searchsorted(bounds))
        return [
            replace(
                summary, performance=performance, scored=scored, worst=self._worst(slice(*span))
            )
            if scored.n
            else summary
            for summary, performance, scored, span in zip(
                summaries, self.performance(bounds), scores, spans, strict=True
            )
        ]

    def _within(self, bounds: Ints) -> tuple[slice, Ints]:
        """The labelled rows of these batches, and the batch of each."""
        ends = self._labelled.rows.searchsorted(bounds)
        return slice(ends[0], ends[-1]), np.repeat(np.arange(len(ends) - 1), np.diff(ends))

    def _worst(self, rows: slice) -> Worst | None:
        if not self._groupings:
            return None
        present = []
        for grouping in self._groupings:
            groups, codes = np.unique(grouping.codes[rows], return_inverse=True)
            present.append(Grouping(grouping.columns, codes, [grouping.values[g] for g in groups]))
        predictions = self._labelled.predictions.take(rows)
        grouped = evaluate(predictions, present, self._metrics[:1], self._options)
        return grouped.worst[grouped.primary]
