"""The user's table as three parts, with everything learnt from the training part alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from shiftaudit.audits.train.splitting import (
    PARTS,
    TEST,
    TRAIN,
    complete_parts,
    given_parts,
)
from shiftaudit.metrics.plan import Plan
from shiftaudit.models.choosing import candidate_columns, choose_features
from shiftaudit.models.preprocessing import Preprocessor, level_notes
from shiftaudit.models.reading import empty_row_notes, read_features
from shiftaudit.models.robust.problem import Rows
from shiftaudit.models.scoring import roles_of, target_of
from shiftaudit.models.trained import network_inputs
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.combinations import Cells
from shiftaudit.runtime.errors import InputError, listing
from shiftaudit.tables.arrays import decoded
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.classes import Classes
from shiftaudit.tables.extraction import Reading
from shiftaudit.tables.groupings import Grouping, grouping_columns, read_grouping
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.roles import find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.stack import stack_tables
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True)
class Part:
    """The same rows, as the trainer and as the evaluator take them."""

    rows: Rows
    labelled: Predictions
    #: Only the groups that have rows here.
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
    if options.split and options.test is not None:
        raise InputError("--split and --test each name the test rows. Give one of them.")
    source = open_source(options)
    if not options.by:
        raise InputError(
            "Say which groups to lift with --by, usually a condition crossed with the label, as in "
            f"--by device,label. {source.name} has {listing(source.names, limit=20)}."
        )
    roles = find_roles(source, options, from_model=True)
    assert roles.label is not None
    by = grouping_columns(source, options.by)
    grouped = list(dict.fromkeys(chain(*by)))
    split = source.resolve(options.split, "--split") if options.split else None
    own_roles = dict.fromkeys(grouped, "a group") | ({split: "the split"} if split else {})
    wanted = [*roles.columns, *own_roles, *candidate_columns(source, options)]
    tables = [source.read(list(dict.fromkeys(wanted)))]
    chosen = choose_features(
        source, tables[0], options, own_roles | roles_of(source, options, roles)
    )
    notes = [*source.notes, *chosen.notes]
    if options.test is not None:
        test_source = open_source(options, [options.test])
        tables.append(_read_test(test_source, tables[0], [*roles.columns, *grouped, *chosen.names]))
        notes += test_source.notes
    # As one stack, the two tables spell their classes, groups and categories alike.
    table = stack_tables(tables) if len(tables) > 1 else tables[0]
    plan = Plan.of([table], roles, options)
    if plan.task.classes and len(tables) > 1:
        notes += _unseen_label_notes(tables, roles.label)
    reading = plan.read(table)
    labelled, places = reading.predictions, np.arange(table.rows)[reading.rows]

    given = given_parts(table, split, tables[0].rows)
    seen = table.take(np.flatnonzero(given != TEST)) if options.bins else table
    edges = find_edges(source, options.bins, grouped, seen)
    named = table if roles.label in edges else _with_class_names(table, roles.label, reading)
    groupings = [read_grouping(named, columns, edges).take(places) for columns in by]
    groups = Cells([grouping.codes for grouping in groupings]).codes
    conditions = [column for column in grouped if column != roles.label]
    domains = read_grouping(table, conditions, edges, limited=False).codes[places]
    strata = Cells([groups, labelled.truth]).codes if plan.task.classes else groups
    part_of = complete_parts(given[places], options, strata, labelled.cluster)

    features = read_features(table, chosen.names).take(reading.rows)
    preprocessor = Preprocessor.fit(features.take(part_of == TRAIN))
    weights = np.ones(len(labelled)) if labelled.weight is None else labelled.weight

    def part(number: int) -> Part:
        own = np.flatnonzero((part_of == number) & ((weights > 0) | (number == TEST)))
        if np.count_nonzero(weights[own]) < 2:
            raise InputError(f"Under 2 of the {PARTS[number]} rows have a --weight above 0.")
        rows = Rows(
            x=network_inputs(preprocessor, features.take(own)),
            y=labelled.truth[own],
            weights=weights[own],
            groups=groups[own],
            domains=domains[own],
        )
        return Part(rows, labelled.take(own), [_within(g, own) for g in groupings], places[own])

    training, validation, test = map(part, range(len(PARTS)))
    if plan.task.classes:
        target_of(training.labelled).seen_classes()
    return Dataset(
        training=training,
        validation=validation,
        test=test,
        table=table,
        plan=plan,
        label=roles.label,
        features=features.stored,
        preprocessor=preprocessor,
        inputs=_inputs(tables, places),
        inferred=plan.inferred | {"features": list(chosen.names), "bin_edges": edges},
        notes=[*notes, *plan.task.notes, *empty_row_notes(features), *level_notes(features)],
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


def _within(grouping: Grouping, rows: Ints) -> Grouping:
    present, codes = np.unique(grouping.codes[rows], return_inverse=True)
    return Grouping(grouping.columns, codes, [grouping.values[code] for code in present])


def _read_test(source: Source, training: Table, needed: Sequence[str]) -> Table:
    """Under the training table's column names."""
    found = {name: source.find(name) for name in training.names}
    found |= {name: source.resolve(name, "--test") for name in needed}
    table = source.read([own for own in found.values() if own])
    if table.name in training.origin.files and Path(table.name).exists():
        raise InputError(f"{table.name} is both trained on and the --test table.")
    return replace(table, columns={name: table.columns[own] for name, own in found.items() if own})


def _unseen_label_notes(tables: Sequence[Table], label: str) -> list[str]:
    """Test labels in another spelling would score near 0, as if every model were bad."""
    texts = [table.encode(label)[1].drop_null().to_pylist() for table in tables]
    classes = Classes(*texts)
    trained, tested = map(classes.identities, texts)
    new = classes.shown(tested - trained)
    if new and trained and not trained & tested:
        known = classes.shown(trained)
        raise InputError(
            f"{label!r} holds {listing(known)} in {tables[0].name}, but {listing(new)} in "
            f"{tables[1].name}. Spell them alike, as in --relabel '{new[0]} -> {known[0]}'."
        )
    return [f"Labels that only the test rows have: {listing(new)}."] if new else []


def _inputs(tables: Sequence[Table], labelled: Ints) -> list[Input]:
    """`labelled` are the rows of the stacked tables that have a label."""
    own = int(np.searchsorted(labelled, tables[0].rows))
    inputs = []
    for table, role, kept in zip(
        tables, ("data", "test"), (own, len(labelled) - own), strict=False
    ):
        counts = {"--where": table.filtered, "no label": table.rows - kept}
        left_out = {reason: count for reason, count in counts.items() if count}
        rows = table.rows + table.filtered
        inputs.append(Input(name=table.name, rows=rows, role=role, left_out=left_out))
    return inputs
