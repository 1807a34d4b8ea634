"""Which of a target's columns have an order, and where each fold lies along them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shiftaudit.metrics.measured import plain
from shiftaudit.models.features import in_days
from shiftaudit.models.unsuited import named_like_id
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.logo import Position
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.bins import Edges
from shiftaudit.tables.categories import spell_one
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True, eq=False)
class Axis:
    """An ordered column: each row's place along it, or NaN."""

    column: str
    places: Floats
    unit: Literal["day", "step"] | None = None

    def positions(self, folds: Ints, count: int) -> list[Position | None]:
        """None for a fold that has no place, or whose training rows have none."""
        known = ~np.isnan(self.places)
        low, high = np.full(count, np.inf), np.full(count, -np.inf)
        np.minimum.at(low, folds[known], self.places[known])
        np.maximum.at(high, folds[known], self.places[known])
        placed = np.flatnonzero(low <= high)
        found: list[Position | None] = [None] * count
        if len(placed) < 2 or low[placed].min() == high[placed].max():
            return found
        values = np.unique(self.places[known]) if (low < high).any() else None
        for fold in placed:
            others = placed[placed != fold]
            ends = np.sort(np.concatenate([low[others], high[others]]))
            own = low[fold, None]
            if values is not None:
                own = values[(values >= low[fold]) & (values <= high[fold])]
            # Folds span the same stretch of a column or stretches apart, never overlapping ones.
            shared = ((low[others] <= high[fold]) & (high[others] >= low[fold])).any()
            found[fold] = Position(
                column=self.column,
                side=_side(ends[0] < low[fold], ends[-1] > high[fold]),
                distance=0.0 if shared else _furthest_from(own, ends),
                unit=self.unit,
            )
        return found


def _side(training_below: bool, training_above: bool) -> Literal["below", "between", "above"]:
    return "below" if not training_below else "between" if training_above else "above"


def _furthest_from(own: Floats, ends: Floats) -> float | None:
    after = np.searchsorted(ends, own)
    neighbours = ends[np.clip([after - 1, after], 0, len(ends) - 1)]
    [distance] = plain(np.abs(neighbours - own).min(axis=0).max(keepdims=True))
    # 0.0508 − 0.0254 is 0.0254, whatever binary fractions make of it.
    return distance and float(f"{distance:.12g}")


def find_axes(
    source: Source, table: Table, columns: Sequence[str], edges: Edges, options: LogoOptions
) -> dict[str, Axis]:
    if options.unordered:
        if options.order:
            raise InputError("--order and --unordered say opposite things. Leave one out.")
        return {}
    axes = {
        column: _in_given_order(table, column, order)
        for column, order in _orders(source, table, columns, options.order).items()
    }
    for column in columns:
        if column in axes and column in edges:
            raise InputError(f"--bins already puts {column!r} in order. Leave out --order.")
        if column in axes or (named_like_id(column) and column not in edges):
            continue
        kind = "number" if column in edges else table.kind(column)
        if kind == "number":
            axes[column] = Axis(column, table.numbers(column))
        elif kind == "time":
            axes[column] = Axis(column, in_days(table.times(column)), "day")
    return axes


def _orders(
    source: Source, table: Table, columns: Sequence[str], given: Sequence[str]
) -> dict[str, list[str]]:
    """Each ordered column's values. An order without a name is for the columns that it covers."""
    orders: dict[str, list[str]] = {}
    unnamed: list[str] = []
    for text in given:
        name, equals, values = text.partition("=")
        column = source.find(name.strip()) if equals else None
        if column is None:
            unnamed += map(spell_one, text.split(","))
        elif column in columns:
            orders[column] = list(map(spell_one, values.split(",")))
        else:
            raise InputError(f"--order names {column!r}, which is not a --target.")
    if unnamed:
        open_columns = [column for column in columns if column not in orders] or columns
        held = {column: set(table.categories(column).values) - {None} for column in open_columns}
        covered = [column for column in held if held[column] <= set(unnamed)]
        nearest = max(held, key=lambda column: len(held[column] & set(unnamed)))
        orders |= dict.fromkeys(covered or [nearest], unnamed)
    return orders


def _in_given_order(table: Table, column: str, order: Sequence[str]) -> Axis:
    step = {value: float(index) for index, value in enumerate(order)}
    if len(step) < len(order):
        twice = next(value for value in order if order.count(value) > 1)
        raise InputError(f"--order lists {twice!r} twice. List each value of {column!r} once.")
    categories = table.categories(column)
    if unlisted := [v for v in categories.values if v is not None and v not in step]:
        raise InputError(
            f"{column!r} holds {listing(unlisted)}, which --order does not list. "
            "List every value, from lowest to highest."
        )
    steps = np.array([np.nan if value is None else step[value] for value in categories.values])
    return Axis(column, steps[categories.codes], "step")
