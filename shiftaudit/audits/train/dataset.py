"""The user's table as three parts, with everything learnt from the training part alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from shiftaudit.audits.train.reading import read_stacked
from shiftaudit.audits.train.splitting import PARTS, TEST, TRAIN, complete_parts
from shiftaudit.metrics.plan import Plan
from shiftaudit.models.leaks import find_giveaways, shared_row_notes
from shiftaudit.models.preprocessing import Preprocessor, level_notes
from shiftaudit.models.reading import empty_row_notes, read_features
from shiftaudit.models.robust.problem import Rows
from shiftaudit.models.scoring import target_of
from shiftaudit.models.trained import network_inputs
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.logo import giveaway_text
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.combinations import Combinations
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.arrays import decoded
from shiftaudit.tables.extraction import Reading
from shiftaudit.tables.groupings import Grouping, part_groups, read_grouping
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True)
class Part:
    """The same rows, as the trainer and as the evaluator take them."""

    rows: Rows
    labelled: Predictions
    #: Only the test part may have groups with no rows.
    groupings: Sequence[Grouping]
    #: Each row's place in the table.
    places: Ints


@dataclass(frozen=True, slots=True, kw_only=True)
class Dataset:
    training: Part
    validation: Part
    test: Part
    table: Table
    plan: Plan
    label: str
    #: The kind of column that each feature was read from.
    features: Mapping[str, str]
    preprocessor: Preprocessor
    inputs: Sequence[Input]
    inferred: Mapping[str, Any]
    notes: Sequence[str]


def read_dataset(options: TrainOptions) -> Dataset:
    stacked = read_stacked(options)
    table, plan, reading = stacked.table, stacked.plan, stacked.reading
    label, edges = stacked.label, stacked.edges
    labelled, places = reading.predictions, reading.places

    named = table if label in edges else _with_class_names(table, label, reading)
    groupings = [read_grouping(named, columns, edges) for columns in stacked.by]
    groups = Combinations([grouping.codes[places] for grouping in groupings]).codes
    conditions = [column for column in dict.fromkeys(chain(*stacked.by)) if column != label]
    domains = read_grouping(table, conditions, edges, limited=False).codes[places]
    strata = Combinations([groups, labelled.truth]).codes if plan.task.classes else groups
    part_of = complete_parts(stacked.parts[places], options, strata, labelled.cluster)

    features = read_features(table, stacked.features).take(reading.rows)
    notes = [note for source in stacked.sources for note in source.notes]
    notes += [*stacked.notes, *empty_row_notes(features), *level_notes(features)]
    if options.test is not None:
        notes += shared_row_notes(features, labelled.truth, part_of == TEST, "--test")
    trained_on = np.flatnonzero(part_of == TRAIN)
    if giveaways := find_giveaways(features, target_of(labelled), options.seed, trained_on):
        notes.append(giveaway_text(giveaways))
    preprocessor = Preprocessor.fit(features, trained_on)
    weights = np.ones(len(labelled)) if labelled.weight is None else labelled.weight
    # Test rows that were dealt at random stand for the whole table.
    to_be_tested = np.flatnonzero(stacked.parts == (TEST if TEST in stacked.parts else TRAIN))

    def part(number: int) -> Part:
        own = np.flatnonzero((part_of == number) & ((weights > 0) | (number == TEST)))
        if np.count_nonzero(weights[own]) < 2:
            raise InputError(f"Under 2 of the {PARTS[number]} rows have a --weight above 0.")
        rows = Rows(
            x=network_inputs(preprocessor, features, own),
            y=labelled.truth[own],
            weights=weights[own],
            groups=groups[own],
            domains=domains[own],
        )
        listed = to_be_tested if number == TEST else places[own]
        own_groupings = [part_groups(each, places[own], listed, label) for each in groupings]
        return Part(rows, labelled.take(own), own_groupings, places[own])

    training, validation, test = map(part, range(len(PARTS)))
    if plan.task.classes:
        target_of(training.labelled).seen_classes()
    return Dataset(
        training=training,
        validation=validation,
        test=test,
        table=replace(table),  # A copy remembers none of the columns that were read from it.
        plan=plan,
        label=label,
        features=features.stored,
        preprocessor=preprocessor,
        inputs=stacked.inputs,
        inferred=plan.inferred | {"features": list(stacked.features), "bin_edges": edges},
        notes=notes,
    )


def _with_class_names(table: Table, label: str, reading: Reading) -> Table:
    """Grouped by, the label gives a group to each class, however many ways it is spelt."""
    classes = reading.predictions.task.classes
    if not classes:
        return table
    codes = np.full(table.rows, len(classes), np.int32)
    codes[reading.rows] = reading.predictions.truth
    names = pa.chunked_array([decoded(codes, [*classes, None])])
    return replace(table, columns={**table.columns, label: names})
