"""Rows as integer group codes, with the values that each group stands for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from shiftaudit.runtime.arrays import Array, Ints
from shiftaudit.runtime.combinations import Combinations
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.bins import Edges, bin_names, cut
from shiftaudit.tables.categories import Categories, categorise, spell
from shiftaudit.tables.classes import as_number
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table

#: A group's value in each column of its grouping; `None` is missing.
Values: TypeAlias = tuple[str | None, ...]

MOST_GROUPS = 500_000
#: Past this many different fractions, a column is a measurement however many rows share each.
_MOST_FRACTIONS = 1000


@dataclass(frozen=True, slots=True)
class Grouping:
    """One way of dividing the rows. A group may have no rows left."""

    columns: tuple[str, ...]
    codes: Ints
    values: Sequence[Values]

    @classmethod
    def whole(cls, rows: int) -> Self:
        return cls((), np.zeros(rows, np.int8), [()])

    def __len__(self) -> int:
        return len(self.values)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self))

    @property
    def keys(self) -> list[dict[str, str | None]]:
        return [dict(zip(self.columns, values, strict=True)) for values in self.values]

    def take(self, rows: Array | slice) -> Self:
        return replace(self, codes=self.codes[rows])


def crossed(groupings: Sequence[Grouping]) -> Ints | None:
    """One code for each combination of groups, as a model that trains on groups takes them."""
    return Combinations([grouping.codes for grouping in groupings]).codes if groupings else None


def grouping_columns(
    source: Source, by: Sequence[str], flag: str = "--by"
) -> list[tuple[str, ...]]:
    """The columns of each grouping that the user asked for."""
    found = [tuple(dict.fromkeys(source.resolve_list(text, flag))) for text in by]
    return list({frozenset(columns): columns for columns in found}.values())


def read_grouping(
    table: Table, columns: Sequence[str], edges: Edges | None = None, *, limited: bool = True
) -> Grouping:
    """The groups of a whole table, in natural order. Clusters are not `limited` in number."""
    raw = raw_grouping(table, columns, edges or {}, limited=limited)
    values, renumbering = settle(raw.columns, raw.values, edges or {})
    if limited:
        refuse_measurements(raw.columns, values, table.rows)
    return Grouping(raw.columns, renumbering.take(raw.codes), values)


def raw_grouping(table: Table, columns: Sequence[str], edges: Edges, *, limited: bool) -> Grouping:
    """The groups of one chunk as the file spells them. Only a whole column can be settled."""
    if not columns:
        return Grouping.whole(table.rows)
    keys: list[Ints] = []
    levels: list[Sequence[str | None]] = []
    for column in columns:
        if column in edges:
            keys.append(cut(table.numbers(column), edges[column]))
            levels.append([*bin_names(edges[column]), None])
            continue
        codes, distinct = table.encode(column)
        if limited and len(distinct) > _MOST_FRACTIONS:
            _refuse_fractions(column, distinct[:_MOST_FRACTIONS].to_pylist(), len(distinct))
            refuse_too_many([column], len(distinct))
        keys.append(codes)
        levels.append(distinct.to_pylist())
    if len(columns) == 1 and columns[0] not in edges:
        return Grouping(tuple(columns), keys[0], list(zip(levels[0], strict=True)))
    cells = Combinations(keys)
    if limited:
        refuse_too_many(columns, cells.count)
    texts = [np.array(level, object)[key] for level, key in zip(levels, cells.keys, strict=True)]
    return Grouping(tuple(columns), cells.codes, list(zip(*texts, strict=True)))


def settle(
    columns: Sequence[str], raw: Sequence[Values], edges: Edges
) -> tuple[list[Values], Ints]:
    """Spell and sort groups as a user would. Also returns each raw group's new number."""
    if not (columns and raw):
        return list(raw[:1]), np.zeros(len(raw), np.int32)
    keys, levels = [], []
    for column, texts in zip(columns, zip(*raw, strict=True), strict=True):
        known = [*bin_names(edges[column]), None] if column in edges else dict.fromkeys(texts)
        places = {text: place for place, text in enumerate(known)}
        codes = np.fromiter(map(places.__getitem__, texts), np.intp, len(texts))
        found = (Categories if column in edges else categorise)(codes, tuple(known))
        keys.append(found.codes)
        levels.append(np.array(found.values, object))
    cells = Combinations(keys)
    values = zip(*(level[key] for level, key in zip(levels, cells.keys, strict=True)), strict=True)
    return list(values), cells.codes.astype(np.int32)


def refuse_too_many(columns: Sequence[str], groups: int) -> None:
    if groups > MOST_GROUPS:
        raise InputError(
            f"Grouping by {listing(columns)} makes over {MOST_GROUPS:,} groups, which is the "
            "limit. Use a coarser column, or cut a number column with --bins."
        )


def refuse_measurements(columns: Sequence[str], values: Sequence[Values], rows: int) -> None:
    """A continuous column makes a group of nearly every row, whose worst means nothing."""
    for index, column in enumerate(columns):
        distinct = list({group[index] for group in values})
        if len(distinct) > min(_MOST_FRACTIONS, max(20, rows / 10)):
            _refuse_fractions(column, distinct[:_MOST_FRACTIONS], len(distinct))


def _refuse_fractions(column: str, texts: Sequence[str | None], count: int) -> None:
    numbers = [as_number(name) for name in spell(texts) if name is not None]
    if None not in numbers and any(number and not number.is_integer() for number in numbers):
        raise InputError(
            f"{column!r} looks continuous, with at least {count:,} different numbers. Cut it into "
            f"groups with --bins {column}=q4, or with edges as in --bins {column}=10,20,30."
        )


def spelling_notes(column: str, values: Iterable[str | None]) -> list[str]:
    """Names the values that differ only by letter case, which stay separate groups."""
    texts = list(filter(None, set(values)))
    spellings = Counter(map(str.casefold, texts))
    alike = sorted(text for text in texts if spellings[text.casefold()] > 1)
    note = f"Values of {column!r} that differ only by letter case are separate groups"
    return [f"{note}: {listing(alike)}."] if alike else []


def part_groups(
    grouping: Grouping, rows: Ints | slice, listed: Ints | slice, label: str | None
) -> Grouping:
    """The groups of a part's `rows`, with any others that the `listed` rows have, left empty.

    An empty group has no score and so fails a gate, where an absent one would pass unnoticed.
    """
    present = np.flatnonzero(np.bincount(grouping.codes[listed])).tolist()
    if label in grouping.columns:
        place = grouping.columns.index(label)
        present = [code for code in present if grouping.values[code][place] is not None]
    codes = np.zeros(len(grouping), np.int32)
    codes[present] = np.arange(len(present))
    values = [grouping.values[code] for code in present]
    return Grouping(grouping.columns, codes[grouping.codes[rows]], values)
