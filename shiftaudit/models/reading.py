"""Features from tables."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from shiftaudit.models.features import MISSING, Feature, Features, in_days
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted, suggestion
from shiftaudit.tables.categories import natural_order
from shiftaudit.tables.table import Table

LARGEST = 1e100


def read_features(
    table: Table, names: Sequence[str], stored: Mapping[str, str] | None = None
) -> Features:
    """The named columns. `stored` gives the kinds that they had when a model was fitted."""
    return Features(tuple(_read(table, name, (stored or {}).get(name)) for name in names))


def read_aligned(tables: Sequence[Table], names: Sequence[str]) -> list[Features]:
    """The same columns of several tables, with a category's codes meaning the same in all."""
    aligned = [
        _align([_read(t, name, _shared_kind(tables, name)) for t in tables]) for name in names
    ]
    return [Features(columns) for columns in zip(*aligned, strict=True)]


def empty_row_notes(features: Features) -> list[str]:
    empty = int(features.empty_rows().sum())
    return [f"Every feature is missing in {counted(empty, 'row')}."] if empty else []


def _require(table: Table, name: str) -> None:
    if name not in table.names:
        raise InputError(
            f"{table.name} has no column {name!r}, which is a feature."
            f"{suggestion(name, table.names)} Add it, or leave it out with --exclude."
        )


def _shared_kind(tables: Sequence[Table], name: str) -> str:
    for table in tables:
        _require(table, name)
    kinds = [table.kind(name) for table in tables]
    if len(set(kinds)) > 1:
        # A column with no values has no kind of its own.
        filled = [t.kind(name) for t in tables if not _read(t, name, None).missing.all()]
        kinds = filled or kinds
    if set(kinds) == {"boolean", "number"}:
        return "number"
    if kinds[0] == "number" and "category" in kinds:
        return "category"
    return kinds[0]


def _read(table: Table, name: str, stored: str | None) -> Feature:
    _require(table, name)
    stored = stored or table.kind(name)
    if stored == "time":
        return Feature(name, "number", in_days(table.times(name)), stored=stored)
    if stored not in ("number", "list"):
        return _read_category(table, name, stored)
    values = table.matrix(name) if stored == "list" else table.numbers(name)
    highest, lowest = (end.reduce(values, axis=None, initial=0) for end in (np.fmax, np.fmin))
    if max(highest, -lowest) > LARGEST:
        table.refuse(
            np.fmax.reduce(np.abs(values).reshape(table.rows, -1), axis=1) > LARGEST,
            f"the feature {name!r} is infinite, or too large to square. "
            "Leave the cell empty, or leave the column out with --exclude.",
        )
    return Feature(name, "list" if stored == "list" else "number", values, stored=stored)


def _read_category(table: Table, name: str, stored: str) -> Feature:
    categories = table.categories(name)
    levels = tuple(value for value in categories.values if value is not None)
    codes = np.where(categories.codes < len(levels), categories.codes, MISSING).astype(np.int32)
    if stored == "boolean":
        originals: list[object] = [level == "true" for level in levels]
    else:
        example = np.zeros(len(categories.values), dtype=np.int64)
        example[categories.codes] = np.arange(table.rows)
        originals = table.take(example[: len(levels)]).arrow(name).to_pylist()
    return Feature(name, "category", codes, levels, tuple(originals), stored)


def _align(columns: Sequence[Feature]) -> list[Feature]:
    if columns[0].kind == "list" and len({column.values.shape[1] for column in columns}) > 1:
        widths = " and ".join(str(column.values.shape[1]) for column in columns)
        raise InputError(
            f"The lists in {columns[0].name!r} have {widths} values in the tables. "
            "Make them one length, or leave the column out with --exclude."
        )
    if columns[0].kind != "category":
        return list(columns)
    original: dict[str, object] = {}
    for column in reversed(columns):
        original.update(zip(column.levels, column.originals, strict=True))
    found = list(original)
    levels = tuple(found[index] for index in natural_order(found))
    originals = tuple(original[level] for level in levels)
    return [
        replace(column, values=column.codes_in(levels, MISSING), levels=levels, originals=originals)
        for column in columns
    ]
