"""The rows to be damaged, and the training rows that say what is normal."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from shiftaudit.metrics.plan import Plan, input_of
from shiftaudit.models.base import Model
from shiftaudit.models.choosing import candidate_columns, choose_features
from shiftaudit.models.features import Features, in_days
from shiftaudit.models.leaks import shared_row_notes
from shiftaudit.models.planning import plan_for
from shiftaudit.models.reading import empty_row_notes, read_features
from shiftaudit.models.scoring import roles_of
from shiftaudit.models.splits import hold_out
from shiftaudit.options.corrupt import DEFAULT_TEST_SHARE, CorruptOptions
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Bools, Floats
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted, listing
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import Grouping, grouping_columns, part_groups, read_grouping
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.roles import find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.stack import stack_tables
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True)
class Part:
    """Labelled rows."""

    rows: Predictions
    features: Features
    groupings: Sequence[Grouping]
    #: From --time, or else each row's place in its file.
    times: Floats


@dataclass(frozen=True, slots=True, kw_only=True)
class Dataset:
    test: Part
    #: None where nothing is to be fitted.
    training: Part | None
    #: What gives the features' means, spreads and ranges.
    normal: Features
    plan: Plan
    inputs: Sequence[Input]
    inferred: Mapping[str, Any]
    notes: Sequence[str]


def read_dataset(source: Source, model: Model, options: CorruptOptions) -> Dataset:
    roles = find_roles(source, options, from_model=True)
    by = grouping_columns(source, options.by)
    grouped = list(dict.fromkeys(chain(*by)))
    time = source.resolve_list(options.time, "--time") if options.time else []
    wanted = [*roles.columns, *grouped, *time, *candidate_columns(source, options)]
    own = source.read(wanted)
    reasons = dict.fromkeys(time, "the time") | roles_of(source, options, roles)
    chosen = choose_features(source, own, options, reasons, needed=model.columns)
    notes = chosen.notes

    fits = not model.ready or bool(options.augment)
    table, other = own, None
    if options.fit_on:
        extra = [*roles.columns, *(grouped if model.needs_groups else ())] if fits else []
        other = _read_training([*chosen.names, *extra], [*grouped, *time], fits, options, notes)
        # As one stack, the two tables spell their classes and categories alike.
        table = stack_tables([own, other])
    plan = plan_for(model, [table], roles, options)
    reading = plan.read(table)
    labelled, places = reading.predictions, reading.places
    features = read_features(table, chosen.names)
    edges = find_edges(source, options.bins, grouped, own)
    groupings = [read_grouping(table, columns, edges) for columns in by]
    times = _times(table, time, own.rows)

    is_test = places < own.rows
    scored = int(is_test.sum())
    if not scored:
        raise InputError(f"{own.name} has no row with a label in {roles.label!r}.")
    if fits and other is None:
        is_test = _held_apart(labelled, times[places] if time else None, options)
        notes.append(
            f"The model was fitted on {counted(int((~is_test).sum()), 'row')}, and the other "
            f"{int(is_test.sum()):,} were damaged and scored. See --fit-on and --test-share."
        )
    elif fits and other is not None and is_test.all():
        raise InputError(f"{other.name} has no row with a label in {roles.label!r} to fit on.")
    elif fits:
        notes += shared_row_notes(features.take(reading.rows), labelled.truth, is_test, "--fit-on")

    def part(chosen_rows: Bools, listed: slice) -> Part:
        rows = (
            slice(None) if len(places) == table.rows and chosen_rows.all() else places[chosen_rows]
        )
        own_groupings = [part_groups(grouping, rows, listed, roles.label) for grouping in groupings]
        return Part(labelled.take(chosen_rows), features.take(rows), own_groupings, times[rows])

    test = part(is_test, slice(own.rows))
    training = part(~is_test, slice(None)) if fits else None
    if training is not None:
        normal = training.features
    elif other is not None:
        normal = features.take(slice(own.rows, None))
    else:
        normal = test.features
        notes.append(
            "Means, spreads and ranges are those of this table. "
            "For the training table's, add --fit-on."
        )
    inputs = [input_of(own, {"no label": own.rows - scored})]
    if other is not None:
        unlabelled = other.rows - (len(places) - scored) if fits else 0
        inputs.append(input_of(other, {"no label": unlabelled}, "training"))
    return Dataset(
        test=test,
        training=training,
        normal=normal,
        plan=plan,
        inputs=inputs,
        inferred=plan.inferred | {"features": chosen.names, "bin_edges": edges},
        notes=[*source.notes, *notes, *plan.task.notes, *empty_row_notes(test.features)],
    )


def _read_training(
    needed: Sequence[str],
    optional: Sequence[str],
    fits: bool,
    options: CorruptOptions,
    notes: list[str],
) -> Table:
    if fits and any(_is_same(a, b) for a in options.fit_on for b in options.data):
        raise InputError(
            "--fit-on names the table that is to be scored, so the model would be tested on rows "
            "that it was fitted on. Leave out --fit-on to have a share held apart."
        )
    # --where picks the rows to be scored; a model is not trained on that choice alone.
    source = open_source(options.replace(where=None), options.fit_on, like=[*needed, *optional])
    if absent := [name for name in needed if name not in source.names]:
        raise InputError(f"{source.name}, the --fit-on table, lacks {listing(absent)}.")
    present = [name for name in optional if name in source.names]
    table = source.read([*needed, *present])
    notes += source.notes
    return table


def _is_same(first: object, second: object) -> bool:
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        return Path(first).resolve() == Path(second).resolve()
    return first is second


def _times(table: Table, columns: Sequence[str], required_rows: int) -> Floats:
    if not columns:
        return np.arange(table.rows, dtype=float)
    if len(columns) == 1 and table.kind(columns[0]) == "number":
        times = table.numbers(columns[0])
    else:
        times = in_days(table.times(",".join(columns)))
    table.refuse(
        np.isnan(times[:required_rows]),
        "--time is missing, so the row has no last value. "
        f"Fill it in, or add --where '{columns[0]} is not missing'.",
    )
    return times


def _held_apart(rows: Predictions, times: Floats | None, options: CorruptOptions) -> Bools:
    share = options.test_share or DEFAULT_TEST_SHARE
    if options.impute != "last" or rows.cluster is not None or len(rows) < 2:
        strata = rows.truth if rows.task.classes else None
        return hold_out(len(rows), share, seed=options.seed, clusters=rows.cluster, strata=strata)
    # Among rows picked at random, the last value would be older than it is in production.
    order = np.arange(len(rows)) if times is None else np.argsort(times, kind="stable")
    latest = np.zeros(len(rows), dtype=bool)
    latest[order[-np.clip(round(share * len(rows)), 1, len(rows) - 1) :]] = True
    return latest
