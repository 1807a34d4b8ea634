"""A reference table beside a current one, and which of their rows count as evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shiftaudit.audits.pairs.copies import find_copies
from shiftaudit.audits.pairs.precision import in_one_precision
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.metrics.plan import input_of
from shiftaudit.models.base import Model
from shiftaudit.models.features import Features
from shiftaudit.models.reading import read_aligned, read_features
from shiftaudit.results.record import Input
from shiftaudit.runtime.arrays import Bools, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.runtime.seeds import generator
from shiftaudit.tables.bins import Edges
from shiftaudit.tables.groupings import Grouping, read_grouping
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.source import Source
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
    current_source: Source
    column_notes: Sequence[str]
    seed: int

    @property
    def notes(self) -> list[str]:
        """The sources' notes grow as columns are read."""
        return [*self.source.notes, *self.current_source.notes, *self.column_notes]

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

    @property
    def lacking_outputs(self) -> list[str]:
        """Those of them that the current table does not have."""
        return [name for name in self.stored_outputs if name not in self.tables.current.names]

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


def _has_values(table: Table, column: str | None) -> bool:
    if column is None or column not in table.names:
        return False
    return not read_features(table, [column])[column].missing.all()
