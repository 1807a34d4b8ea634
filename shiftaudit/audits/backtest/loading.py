"""From the table to a history that can be replayed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftaudit.audits.backtest.calendar import Calendar
from shiftaudit.audits.backtest.history import History
from shiftaudit.audits.streams.batching import Batches, Cutter, in_order
from shiftaudit.audits.streams.reference import reference_count
from shiftaudit.metrics.plan import input_of
from shiftaudit.models.base import Model
from shiftaudit.models.choosing import candidate_columns, choose_features
from shiftaudit.models.features import Features
from shiftaudit.models.planning import plan_for
from shiftaudit.models.reading import read_features
from shiftaudit.models.scoring import roles_of
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.results.record import Input
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import grouping_columns, read_grouping
from shiftaudit.tables.roles import find_roles
from shiftaudit.tables.source import open_source


@dataclass(frozen=True, slots=True, kw_only=True)
class Loaded:
    history: History
    batches: Batches
    #: Of all the rows in time order, with a label or without.
    features: Features
    input: Input
    inferred: dict[str, Any]
    notes: list[str]


def load(model: Model, options: BacktestOptions) -> Loaded:
    source = open_source(options)
    cutter, roles = Cutter.of(source, options), find_roles(source, options, from_model=True)
    by = grouping_columns(source, options.by)
    grouped = [column for columns in by for column in columns]
    whole = source.read(
        [*candidate_columns(source, options), *roles.columns, *grouped, *cutter.columns]
    )
    batches = cutter.cut(whole)
    reference, table = reference_count(batches, options), in_order(whole, batches.order)
    # Features and bins are chosen on what was there before the replay.
    past = table.take(np.arange(batches.bounds[reference]))
    taken = cutter.roles | roles_of(source, options, roles)
    chosen = choose_features(source, past, options, taken, needed=model.columns)
    edges = find_edges(source, options.bins, grouped, past)
    features, plan = read_features(table, chosen.names), plan_for(model, [table], roles, options)
    reading = plan.read(table)
    history = History(
        model=model,
        calendar=Calendar.of(batches, options.label_delay),
        places=reading.places,
        features=features.take(reading.rows),
        truth=reading.predictions,
        groupings=[read_grouping(table, columns, edges).take(reading.rows) for columns in by],
        reference=reference,
    )
    found = {"model": model.name, "features": list(chosen.names), "bin_edges": edges}
    return Loaded(
        history=history,
        batches=batches,
        features=features,
        input=input_of(whole, batches.left_out | dict(reading.left_out)),
        inferred=plan.inferred | found | {"reference_batches": reference},
        notes=[*source.notes, *batches.notes, *chosen.notes, *plan.task.notes],
    )
