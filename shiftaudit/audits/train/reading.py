"""The user's table, and any table of test rows, with the part that each column plays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from shiftaudit.audits.train.splitting import TEST, given_parts
from shiftaudit.metrics.plan import Plan, input_of
from shiftaudit.models.choosing import candidate_columns, choose_features
from shiftaudit.models.scoring import roles_of
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.bins import Edges, find_edges
from shiftaudit.tables.classes import Classes
from shiftaudit.tables.extraction import Reading
from shiftaudit.tables.groupings import grouping_columns
from shiftaudit.tables.roles import find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.stack import stack_tables
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True, kw_only=True)
class Stacked:
    """As one table, the two spell their classes, groups and categories alike."""

    table: Table
    plan: Plan
    reading: Reading
    label: str
    by: Sequence[tuple[str, ...]]
    edges: Edges
    features: Sequence[str]
    #: The part that the user gave each row of the table.
    parts: Ints
    #: Their notes grow as columns are read.
    sources: Sequence[Source]
    inputs: Sequence[Input]
    notes: Sequence[str]


def read_stacked(options: TrainOptions) -> Stacked:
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
    reasons = dict.fromkeys(grouped, "a group") | ({split: "the split"} if split else {})
    wanted = [*roles.columns, *reasons, *candidate_columns(source, options)]
    own = source.read(wanted)
    chosen = choose_features(source, own, options, reasons | roles_of(source, options, roles))
    sources, tables, notes = [source], [own], chosen.notes
    if options.test is not None:
        test_source = open_source(options, [options.test], like=source.names)
        tables.append(_read_test(test_source, own, [*roles.columns, *grouped, *chosen.names]))
        sources.append(test_source)

    table = stack_tables(tables) if len(tables) > 1 else own
    plan = Plan.of([table], roles, options)
    if plan.task.classes and len(tables) > 1:
        notes += _unseen_label_notes(tables, roles.label)
    reading, parts = plan.read(table), given_parts(table, split, own.rows)
    untested = table.take(np.flatnonzero(parts != TEST)) if options.bins else table
    return Stacked(
        table=table,
        plan=plan,
        reading=reading,
        label=roles.label,
        by=by,
        edges=find_edges(source, options.bins, grouped, untested),
        features=chosen.names,
        parts=parts,
        sources=sources,
        inputs=_inputs(tables, reading.places),
        notes=[*notes, *plan.task.notes],
    )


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
    described = zip(tables, ("data", "test"), (own, len(labelled) - own), strict=False)
    return [
        input_of(table, {"no label": table.rows - kept}, role) for table, role, kept in described
    ]
