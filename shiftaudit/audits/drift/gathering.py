"""Brings the reference, the rows that a state holds and the new rows together in one table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import pyarrow as pa

from shiftaudit.audits.drift.feeding import Feed, Feeder, Prints
from shiftaudit.audits.drift.holding import digest, restored_rows, row_hashes
from shiftaudit.audits.drift.state import AFRESH, State
from shiftaudit.audits.streams.batching import Batches, Cutter, in_order
from shiftaudit.audits.streams.reference import reference_count
from shiftaudit.metrics.plan import input_of
from shiftaudit.models.choosing import candidate_columns
from shiftaudit.options.drift import DriftOptions
from shiftaudit.options.reading import ReadOptions
from shiftaudit.options.streams import DEFAULT_REFERENCE_BATCHES
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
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
    #: The columns that only the new rows have, and those that only the reference has.
    added: set[str]
    lost: set[str]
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
    sources: list[Source]
    batch_notes: list[str]

    @property
    def notes(self) -> list[str]:
        """The sources' notes grow as columns are read."""
        return [*(note for source in self.sources for note in source.notes), *self.batch_notes]


@dataclass(frozen=True, slots=True)
class _Earlier:
    """The rows that come before the new ones: the reference's, then a state's last batch."""

    tables: list[Table]
    #: Of the reference's batches.
    sizes: list[int]
    #: Of a reference that is a table of its own.
    digest: int | None

    @classmethod
    def of(cls, state: State) -> "_Earlier":
        tables = [restored_rows(rows) for rows in (state.reference_rows, state.last_rows) if rows]
        return cls(tables, state.reference_sizes, state.reference_digest)

    @property
    def places(self) -> list[Ints]:
        """The rows of each of the reference's batches, then the rest."""
        rows = np.arange(sum(table.rows for table in self.tables))
        return np.split(rows, list(accumulate(self.sizes)))

    def with_reference(self, table: Table, batches: Batches, found: int) -> "_Earlier":
        if not self.tables:
            return _Earlier(
                [in_order(table, batches.order)], np.diff(batches.bounds).tolist(), found
            )
        if found != self.digest:
            raise InputError(
                f"{table.name} is not the reference that the state was made with. "
                f"Leave out --reference to go on with that one. {AFRESH}"
            )
        return self

    def by_batch(self, state: State) -> dict[str, Ints]:
        labels, (*reference, last) = [batch.label for batch in state.batches], self.places
        held = dict(zip(labels, reference, strict=False)) if self.digest is None else {}
        return held | ({labels[-1]: last} if len(last) else {})


def gather(options: DriftOptions, state: State, *, fits: bool) -> Gathered:
    """`fits` is whether a model will be fitted on the reference."""
    earlier = _Earlier.of(state)
    source = open_source(options, like=earlier.tables[0].names if earlier.tables else ())
    cutter = Cutter.of(source, options)
    given = None
    if options.reference is not None:
        given = open_source(options, [options.reference], like=source.names)
    reference_names = (earlier.tables[0] if earlier.tables else given or source).names
    header = _header(source, reference_names)
    roles = _roles(header, source, options)
    grouped = [column for columns in grouping_columns(header, options.by) for column in columns]
    needed = [*grouped, *roles.cluster, *filter(None, [roles.weight])]
    wanted = [*candidate_columns(header, options), *roles.columns, *grouped, *cutter.columns]

    new, inputs = _read(source, wanted, [*needed, *(state.features or ())]), []
    batches = cutter.cut(new)
    if given:
        whole = _read(given, wanted, needed)
        own = cutter.cut_reference(whole)
        inputs.append(input_of(whole, own.left_out, "reference"))
        found = digest(row_hashes(whole, whole.names)) if options.state else 0
        earlier = earlier.with_reference(whole, own, found)

    table = stack_tables([*earlier.tables, new]) if earlier.tables else new
    offset, prints = table.rows - new.rows, None
    if options.state:
        prints = _prints(table, [*[*earlier.tables, new][0].names, *cutter.columns], roles.label)
        feed = Feeder(state, cutter, earlier.by_batch(state), prints, fits).feed(batches, offset)
    else:
        feed = Feed.of(batches, offset)
    ordered = feed.ordered()
    count = _reference_count(ordered, batches, state, options) if earlier.digest is None else 0
    return Gathered(
        table=table,
        header=header,
        added=set(source.names) - set(reference_names),
        lost=set(header.names) - set(source.names),
        roles=roles,
        cutter=cutter,
        feed=feed,
        reference=[feed.rows[label] for label in ordered[:count]] or earlier.places[:-1],
        reference_labels=ordered[:count],
        reference_digest=earlier.digest,
        watched=ordered[count:],
        awaited=max(0, count + 1 - len(ordered)),
        prints=prints,
        inputs=[*inputs, input_of(new, batches.left_out | feed.left_out)],
        sources=[given, source] if given else [source],
        batch_notes=[*batches.notes, *feed.notes],
    )


def _reference_count(
    ordered: list[str], batches: Batches, state: State, options: DriftOptions
) -> int:
    if not options.state:
        return reference_count(batches, options)
    count = options.reference_batches or DEFAULT_REFERENCE_BATCHES
    if state.features is not None and ordered[:count] != [b.label for b in state.batches[:count]]:
        raise InputError(f"A new batch comes before the end of the state's reference. {AFRESH}")
    return count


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


def _read(source: Source, wanted: Sequence[str], needed: Sequence[str]) -> Table:
    if absent := [name for name in needed if not source.find(name)]:
        raise InputError(f"{source.name} lacks {listing(absent)}, which the monitor needs.")
    return source.read([name for name in dict.fromkeys(wanted) if source.find(name)])


def _prints(table: Table, columns: Sequence[str], label: str | None) -> Prints:
    inputs = [name for name in dict.fromkeys(columns) if name != label]
    return Prints(row_hashes(table, inputs), row_hashes(table, [label] if label else []))
