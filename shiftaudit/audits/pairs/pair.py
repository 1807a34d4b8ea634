"""A reference table and a current one, read so that their columns mean the same."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import Any

import numpy as np

from shiftaudit.audits.pairs.copies import find_copies
from shiftaudit.audits.pairs.precision import in_one_precision
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.audits.pairs.splitting import split_table
from shiftaudit.metrics.plan import input_of
from shiftaudit.models.base import Model
from shiftaudit.models.choosing import candidate_columns, choose_features
from shiftaudit.models.features import Features
from shiftaudit.models.loading import open_model
from shiftaudit.models.reading import read_aligned, read_features
from shiftaudit.models.scoring import roles_of
from shiftaudit.options.pairs import PairOptions
from shiftaudit.options.scoring import GroupOptions
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Bools, Ints
from shiftaudit.runtime.errors import InputError, counted, listing
from shiftaudit.runtime.seeds import generator
from shiftaudit.tables.bins import Edges, find_edges
from shiftaudit.tables.groupings import Grouping, grouping_columns, read_grouping
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.stack import stack_tables
from shiftaudit.tables.table import Table

FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False)
class Pair:
    """Arrays that span both sides hold the reference's rows first."""

    #: The reference's, which names the columns.
    source: Source
    tables: Sides[Table]
    roles: Roles
    #: The same, unless the current rows are scored on their own.
    current_roles: Roles
    model: Model | None
    #: None if the tables hold nothing but labels, outputs and an embedding.
    features: Sides[Features] | None
    embedding: Sides[Features] | None
    groupings: Sequence[Sequence[str]]
    edges: Edges
    notes: Sequence[str]
    seed: int

    @cached_property
    def is_current(self) -> Bools:
        return np.repeat([False, True], [table.rows for table in self.tables])

    @cached_property
    def units(self) -> Ints | None:
        """A code that rows share if they are of one cluster, or else copies of one row."""
        if self.roles.cluster:
            return self.grouping(self.roles.cluster, limited=False).codes
        described = self.features or self.embedding
        return find_copies(described, self.is_current) if described else None

    @cached_property
    def independent(self) -> Bools:
        """One row of each unit on each side, drawn at random."""
        return self.independent_among(np.arange(len(self.is_current)))

    def independent_among(self, rows: Ints) -> Bools:
        if self.units is None:
            return np.ones(len(rows), dtype=bool)
        order = generator(self.seed, "units").permutation(len(rows))
        keys = 2 * self.units[rows].astype(np.intp) + self.is_current[rows]
        chosen = np.zeros(len(rows), dtype=bool)
        chosen[order[np.unique(keys[order], return_index=True)[1]]] = True
        return chosen

    @property
    def independent_rows(self) -> Sides[int]:
        current = int(np.count_nonzero(self.independent & self.is_current))
        return Sides(int(np.count_nonzero(self.independent)) - current, current)

    def require_evidence(self) -> None:
        """With next to no rows, finding nothing would pass for a clean result."""
        noun = "cluster" if self.roles.cluster else "row" if self.units is None else "distinct row"
        for table, count in zip(self.tables, self.independent_rows, strict=True):
            if count < FEWEST_ROWS:
                raise InputError(
                    f"{table.name} has {counted(count, noun)} to go by, and comparing takes at "
                    f"least {FEWEST_ROWS} on each side. Give more data."
                )

    def grouping(self, columns: Sequence[str], *, limited: bool = True) -> Grouping:
        edges = self.edges if limited else None
        return read_grouping(self.stacked(columns), columns, edges, limited=limited)

    def stacked(self, columns: Sequence[str]) -> Table:
        """These columns of both sides, as one table."""
        narrow = [replace(t, columns={c: t.columns[c] for c in columns}) for t in self.tables]
        return stack_tables(narrow)

    def shared(self, columns: Sequence[str | None]) -> Sides[Features] | None:
        """Those of the columns that both sides have."""
        names = [c for c in columns if c and all(c in table.names for table in self.tables)]
        return in_one_precision(read_aligned(self.tables, names)) if names else None

    @property
    def stored_outputs(self) -> list[str]:
        """The reference's columns of predictions and scores."""
        return [column for column in (self.roles.pred, *self.roles.score) if column]

    @cached_property
    def labelled(self) -> Sides[bool]:
        labels = self.roles.label, self.current_roles.label
        return Sides(*map(_has_values, self.tables, labels))

    def keeping(self, rows: Sequence[Ints | slice]) -> "Pair":
        """Only these rows of each side."""
        if all(isinstance(own, slice) for own in rows):
            return self

        def taken(sides: Any) -> Any:
            pairs = zip(sides or (), rows, strict=False)
            kept = [side if isinstance(own, slice) else side.take(own) for side, own in pairs]
            return Sides(*kept) if kept else None

        return replace(
            self,
            tables=taken(self.tables),
            features=taken(self.features),
            embedding=taken(self.embedding),
        )

    def inputs(self, left_out: Sequence[Mapping[str, int]] = ({}, {})) -> list[Input]:
        return list(map(input_of, self.tables, left_out, Sides._fields))

    @property
    def inferred(self) -> dict[str, Any]:
        return {
            "label": self.roles.label,
            "pred": self.roles.pred,
            "score": list(self.roles.score),
            "features": list(self.features.reference.names) if self.features else [],
            "bin_edges": self.edges,
        }


def read_pair(
    options: PairOptions, *, every_column: bool = False, current_alone: bool = False
) -> Pair:
    """`every_column` keeps the columns that have no role too, for writing the rows out.

    If the `current_alone` is grouped and scored, the reference may lack the columns for that.
    """
    if not (options.current or options.split):
        raise InputError(
            "Give two tables, the reference and then the current one; or one table, and with "
            "--split the column that divides it."
        )
    source = open_source(options)
    other = open_source(options, options.current, like=source.names) if options.current else source
    model = None if options.model is None else open_model(options)
    own = _lenient(options, source, other) if current_alone else options
    roles = current_roles = _find_roles(source, own)
    if current_alone and not model:
        current_roles = _find_roles(other, _lenient(options, other, source))
    split = options.split and source.resolve(options.split, "--split")
    embedding = options.embedding and source.resolve(options.embedding, "--embedding")
    by, bins = (options.by, options.bins) if isinstance(options, GroupOptions) else ((), ())
    groupings = grouping_columns(other if current_alone else source, by)
    grouped = list(chain(*groupings))
    for flag, names in (("--by", grouped), ("--cluster", roles.cluster)):
        if absent := [name for name in names if name not in other.names]:
            raise InputError(f"{flag}: {other.name} has no column {listing(absent)}. Add it.")

    named = [*roles.columns, *current_roles.columns, *grouped, *filter(None, [split, embedding])]
    wanted = list(dict.fromkeys([*candidate_columns(source, options), *named]))
    first = source.read(None if every_column else [c for c in wanted if c in source.names])
    if split:
        tables = split_table(first, split, options)
    else:
        present = [name for name in wanted if name in other.names] or None
        tables = Sides(first, other.read(None if every_column else present))
        if first.name == tables.current.name:
            tables = Sides(*map(_named_by_side, tables, Sides._fields))

    reasons = roles_of(source, own, roles)
    reasons |= {c: why for c, why in ((split, "the split"), (embedding, "the embedding")) if c}
    needed = model.columns if model else None
    chosen = choose_features(source, tables.reference, options, reasons, needed, required=False)
    if not roles.label and (absent := [n for n in chosen.names if n not in other.names]):
        raise InputError(
            f"{tables.current.name} has no column {listing(absent)}. If that is the label, name "
            "it with --label. If it is a feature, add it, or leave it out with --exclude."
        )
    features = in_one_precision(read_aligned(tables, chosen.names)) if chosen.names else None
    unexplained = {c: why for c, why in chosen.left_out.items() if c not in reasons}
    notes = [*source.notes, *other.notes, *replace(chosen, left_out=unexplained).notes]
    if added := [name for name in other.names if name not in (*source.names, *named)]:
        notes.append(f"Only in {other.name}, so not compared: {listing(added)}.")
    binned = (source, tables[0]) if set(grouped) <= set(source.names) else (other, tables[1])
    return Pair(
        source=source,
        tables=tables,
        roles=replace(roles, stacked=not split),
        current_roles=current_roles,
        model=model,
        features=features,
        embedding=_read_embedding(tables, embedding) if embedding else None,
        groupings=groupings,
        edges=find_edges(binned[0], bins, grouped, binned[1]),
        notes=notes,
        seed=options.seed,
    )


def _lenient(options: PairOptions, source: Source, other: Source) -> PairOptions:
    """Without the roles whose columns only the other table has."""
    named = {"label": options.label, "pred": options.pred, "weight": options.weight}
    named["score"] = next(iter(options.score), None)
    return options.replace(
        **{role: None for role, c in named.items() if c and other.find(c) and not source.find(c)}
    )


def _find_roles(source: Source, options: PairOptions) -> Roles:
    from_model = options.model is not None
    if from_model and (options.pred or options.score):
        raise InputError("--model makes the predictions, so leave out --pred and --score, or it.")
    roles = find_roles(source, options, from_model=from_model, required=from_model)
    # A `y` that the user lists among the features is a coordinate, not the label.
    listed = {source.find(name.strip()) for text in options.features for name in text.split(",")}
    if roles.label in listed and not (options.label or from_model):
        return replace(roles, label=None)
    return roles


def _read_embedding(tables: Sides[Table], column: str) -> Sides[Features]:
    for table in tables:
        if column not in table.names or table.kind(column) != "list":
            raise InputError(
                f"--embedding: {table.name} has no column {column!r} that holds a list of numbers "
                "in each row. For one column per dimension, use --features."
            )
    return in_one_precision(read_aligned(tables, [column]))


def _named_by_side(table: Table, side: str) -> Table:
    """Two tables in memory go by one name, and messages must tell them apart."""
    files = [f"{file} ({side})" for file in table.origin.files]
    origin = replace(table.origin, name=f"{table.name} ({side})", files=files)
    spans = [replace(span, locate=partial(_located, span.locate, side)) for span in table.spans]
    return replace(table, origin=origin, spans=spans)


def _located(locate: Callable[[int], str], side: str, row: int) -> str:
    return f"{locate(row)} ({side})"


def _has_values(table: Table, column: str | None) -> bool:
    if column is None or column not in table.names:
        return False
    return not read_features(table, [column])[column].missing.all()
