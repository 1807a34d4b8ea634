"""Brings the reference, the rows that a state holds and the new rows together in one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa

from shiftaudit.audits.drift.feeding import Feed, Feeder, Prints
from shiftaudit.audits.drift.holding import digest, restored_rows, row_hashes
from shiftaudit.audits.drift.state import AFRESH, State
from shiftaudit.audits.streams.batching import Cutter, read_input, require_later_batches
from shiftaudit.models.choosing import candidate_columns
from shiftaudit.options.drift import DriftOptions
from shiftaudit.options.reading import ReadOptions
from shiftaudit.options.streams import DEFAULT_REFERENCE_BATCHES
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError, listing
from shiftaudit.tables.groupings import grouping_columns
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.stack import stack_tables
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True, kw_only=True)
class Gathered:
    table: Table
    #: Knows the columns of the new rows and of the reference.
    header: Source
    #: Why each column that only one of them has is no feature.
    unshared: dict[str, str]
    roles: Roles
    cutter: Cutter
    feed: Feed
    #: The rows of each of the reference's batches.
    reference: list[Ints]
    #: Their labels, unless the reference is a table of its own.
    reference_labels: list[str]
    reference_digest: int | None
    watched: list[str]
    #: How many more batches must come before one is watched.
    awaited: int
    prints: Prints | None
    inputs: list[Input]
    notes: list[str]


def gather(options: DriftOptions, state: State) -> Gathered:
    source = open_source(options)
    cutter = Cutter.of(source, options)
    given = None if options.reference is None else open_source(options, [options.reference])
    held = [restored_rows(rows) for rows in (state.reference_rows, state.last_rows) if rows]
    reference_names = held[0].names if held else given.names if given else source.names
    header = _header(source, reference_names)
    roles = _roles(header, source, options)
    grouped = [column for columns in grouping_columns(header, options.by) for column in columns]
    needed = [*grouped, *roles.cluster, *filter(None, [roles.weight])]
    _require(source, [*needed, *(state.features or ())])
    wanted = [*candidate_columns(header, options), *roles.columns, *grouped, *cutter.columns]

    def read(part: Source) -> Table:
        return part.read([name for name in dict.fromkeys(wanted) if part.find(name)])

    new = read(source)
    batches = cutter.cut(new)
    inputs, sizes, reference_digest = [], state.reference_sizes, state.reference_digest
    if given:
        _require(given, needed)
        whole = read(given)
        own = cutter.cut_reference(whole)
        inputs.append(read_input(whole, "reference", own.left_out))
        found = digest(row_hashes(whole, whole.names)) if options.state else 0
        if held and found != reference_digest:
            raise InputError(
                f"{given.name} is not the reference that the state was made with. "
                f"Leave out --reference to go on with that one. {AFRESH}"
            )
        if not held:
            held, sizes = [whole.take(own.order)], np.diff(own.bounds).tolist()
            reference_digest = found

    table = stack_tables([*held, new]) if held else new
    offset, prints = table.rows - new.rows, None
    kept = np.split(np.arange(offset), list(accumulate(sizes))) if held else []
    from_batches = reference_digest is None
    if options.state:
        known = [name for name in (held[0] if held else new).names if name in table.names]
        prints = _prints(table, [*known, *cutter.columns], roles.label)
        labels = [batch.label for batch in state.batches]
        by_label = dict(zip(labels, kept[:-1], strict=False)) if from_batches else {}
        by_label |= {labels[-1]: kept[-1]} if state.last_rows else {}
        feed = Feeder(state, cutter, by_label, prints).feed(batches, offset)
    else:
        feed = Feed.of(batches, offset)

    ordered = feed.ordered()
    count = (options.reference_batches or DEFAULT_REFERENCE_BATCHES) if from_batches else 0
    if not (options.state and batches.labels):
        require_later_batches(new, len(batches.labels), count)
    if state.features is not None and ordered[:count] != [b.label for b in state.batches[:count]]:
        raise InputError(
            f"{new.name} has a batch from before the end of the state's reference. {AFRESH}"
        )
    return Gathered(
        table=table,
        header=header,
        unshared=dict.fromkeys(set(source.names) - set(reference_names), "not in the reference")
        | {name: "only in the reference" for name in reference_names if not source.find(name)},
        roles=roles,
        cutter=cutter,
        feed=feed,
        reference=[feed.rows[label] for label in ordered[:count]] if from_batches else kept[:-1],
        reference_labels=ordered[:count],
        reference_digest=reference_digest,
        watched=ordered[count:],
        awaited=max(0, count + 1 - len(ordered)),
        prints=prints,
        inputs=[*inputs, read_input(new, "data", batches.left_out | feed.left_out)],
        notes=[*(given.notes if given else ()), *source.notes, *batches.notes, *feed.notes],
    )


def _header(source: Source, others: Sequence[str]) -> Source:
    names = [*source.names, *(name for name in others if not source.find(name))]
    if len(names) == len(source.names):
        return source
    empty = pa.Table.from_arrays([pa.nulls(1)] * len(names), names)
    return open_source(ReadOptions(), [empty])


def _roles(header: Source, source: Source, options: DriftOptions) -> Roles:
    """Labels may be in the reference alone, as they come late. Predictions cannot."""
    if options.model is not None:
        return find_roles(header, options, from_model=True, required=False)
    label = find_roles(header, options, required=False).label
    own = options.replace(label=label if label and source.find(label) else None)
    return replace(find_roles(source, own, required=False), label=label)


def _require(source: Source, columns: Sequence[str]) -> None:
    if absent := [name for name in columns if not source.find(name)]:
        raise InputError(f"{source.name} lacks {listing(absent)}, which the monitor needs.")


def _prints(table: Table, columns: Sequence[str], label: str | None) -> Prints:
    inputs = [name for name in dict.fromkeys(columns) if name != label]
    return Prints(row_hashes(table, inputs), row_hashes(table, [label] if label else []))
