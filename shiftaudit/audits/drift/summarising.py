"""Reduces the reference, and each batch that is new, to the numbers that the monitors need."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftaudit.audits.drift.gathering import Gathered
from shiftaudit.audits.drift.outputs import Outputs, predict_outputs, read_outputs
from shiftaudit.audits.drift.scoring import Scorer
from shiftaudit.audits.drift.state import Scoring, State, Summary, packed
from shiftaudit.audits.streams.batching import in_order
from shiftaudit.audits.streams.inputs import InputStreams, Observed
from shiftaudit.audits.streams.reference import reference_parts
from shiftaudit.metrics.evaluator import score
from shiftaudit.models.base import Model
from shiftaudit.models.choosing import Chosen, choose_features
from shiftaudit.models.features import Features
from shiftaudit.models.reading import read_features
from shiftaudit.models.scoring import roles_of
from shiftaudit.options.drift import DriftOptions
from shiftaudit.results.scores import Scored
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import crossed, grouping_columns, read_grouping
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True, kw_only=True)
class Summarised:
    #: Each feature's kind.
    features: dict[str, str]
    streams: InputStreams
    reference: Observed
    scoring: Scoring | None
    #: Of each part of the reference, then of all of it; empty with no labels.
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
    own = edges[: len(gathered.reference) + 1]
    parts = reference_parts(own)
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
        given = Features(tuple(features))
        outputs = predict_outputs(model, table, given, bounds, roles, crossed(groupings), options)

    extra = [column for column in outputs.columns if column.name not in kinds]
    watched = Features((*features, *extra))
    if not watched.columns:
        raise InputError(f"{table.name} and the reference share no column that can be watched.")
    streams = InputStreams(watched.take(slice(size)), options.workers)
    with_tests = bool(options.state) or options.all_monitors or options.monitor != "cusum"
    summaries = _summaries(streams.read(watched, bounds, with_tests=with_tests))
    scoring, performance, scored, labelled = (
        state.scoring,
        [b""] * len(parts),
        None,
        outputs.labelled,
    )
    if labelled:
        scorer = Scorer(labelled, groupings, size, options)
        scoring = scorer.scoring
        scored_parts = reference_parts(own, labelled.rows[labelled.rows < size])
        performance = [*scorer.performance(scored_parts), *scorer.performance(own[[0, -1]])]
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
    evident = gathered.cutter.roles | roles_of(gathered.header, options, roles)
    taken = dict.fromkeys(gathered.added, "not in the reference") | evident
    needed = model.columns if model else None
    # A log of predictions has no features, and is still worth watching.
    required = not (roles.pred or roles.score)
    chosen = choose_features(gathered.header, reference, options, taken, needed, required=required)
    if absent := [name for name in chosen.names if name in gathered.added | gathered.lost]:
        raise InputError(
            f"The reference and the data do not both have {listing(absent)}. "
            "Add it, or leave it out with --exclude."
        )
    return Chosen(chosen.names, {c: why for c, why in chosen.left_out.items() if c not in evident})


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
