"""A target's folds and their tags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from shiftaudit.audits.logo.axes import Axis, find_axes
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.logo import Placement, Position, Tag
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted, listing
from shiftaudit.tables.bins import Edges, find_edges
from shiftaudit.tables.groupings import Grouping, grouping_columns, read_grouping
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table

MOST_ORDERED_VALUES = 100
MOST_FOLDS = 1000
#: With more values than this, an ordered column that hardly repeats is a measurement.
FEW_VALUES = 20


@dataclass(frozen=True, slots=True, eq=False)
class Folding:
    grouping: Grouping
    axes: Sequence[Axis]

    @property
    def name(self) -> str:
        return ",".join(self.grouping.columns)

    @property
    def ordered(self) -> list[str]:
        return [axis.column for axis in self.axes]

    def take(self, rows: Ints | slice) -> "Folding":
        axes = [replace(axis, places=axis.places[rows]) for axis in self.axes]
        return Folding(self.grouping.take(rows), axes)

    def placements(self) -> list[Placement]:
        grouping = self.grouping
        along = [axis.positions(grouping.codes, len(grouping)) for axis in self.axes]
        placements = []
        for key, *found in zip(grouping.keys, *along, strict=True):
            positions = [position for position in found if position]
            unplaced = any(key[column] is None for column in self.ordered)
            placements.append(
                Placement(key=key, tag=_tag(positions, unplaced), positions=positions)
            )
        return placements


def _tag(positions: Sequence[Position], unplaced: bool) -> Tag:
    if any(position.side != "between" for position in positions):
        return "extrapolation"
    return "interpolation" if positions and not unplaced else "unseen"


def target_columns(source: Source, options: LogoOptions) -> list[tuple[str, ...]]:
    if not options.target:
        raise InputError(
            "Say what to generalise to with --target: the column whose values are held out in "
            f"turn, such as a device. {source.name} has {listing(source.names, limit=20)}."
        )
    return grouping_columns(source, options.target, "--target")


def read_foldings(
    source: Source, table: Table, targets: Sequence[Sequence[str]], options: LogoOptions
) -> tuple[list[Folding], Edges]:
    columns = list(dict.fromkeys(chain(*targets)))
    edges = find_edges(source, options.bins, columns, table)
    axes = find_axes(source, table, columns, edges, options)
    for column, axis in axes.items():
        if column not in edges and axis.unit != "step" and options.max_folds is None:
            _refuse_continuous(axis)
    foldings = [
        _in_steps(
            read_grouping(table, target, edges, limited=False),
            [axes[column] for column in target if column in axes],
        )
        for target in targets
    ]
    for folding in foldings:
        _check_count(folding, edges, options.max_folds or MOST_FOLDS)
    return foldings, edges


def _in_steps(grouping: Grouping, axes: Sequence[Axis]) -> Folding:
    """Folds of text that --order has put in order follow it, not the alphabet."""
    example = np.zeros(len(grouping), dtype=np.intp)
    example[grouping.codes] = np.arange(len(grouping.codes))
    steps = [axis.places[example] for axis in reversed(axes) if axis.unit == "step"]
    order = np.lexsort([np.arange(len(grouping)), *steps])
    codes = np.argsort(order).astype(np.int32)[grouping.codes]
    return Folding(Grouping(grouping.columns, codes, [grouping.values[i] for i in order]), axes)


def _refuse_continuous(axis: Axis) -> None:
    known = axis.places[~np.isnan(axis.places)]
    count, column = len(np.unique(known)), axis.column
    if count <= min(MOST_ORDERED_VALUES, max(FEW_VALUES, len(known) / 3)):
        return
    folds = count + (len(known) < len(axis.places))
    remedy = (
        "Use a coarser column, such as the month"
        if axis.unit == "day"
        else f"Cut it into folds with --bins {column}=q5, or at edges with --bins {column}=10,20"
    )
    raise InputError(
        f"{column!r} looks continuous: its {count:,} different values would each be a fold. "
        f"{remedy}. To hold out every value all the same, add --max-folds {folds}."
    )


def _check_count(folding: Folding, edges: Edges, most: int) -> None:
    count = len(folding.grouping)
    if count < 2 and folding.name in edges:
        raise InputError(
            f"--bins puts all of {folding.name!r} in one fold. Give edges that lie among its "
            f"values, or ask for 4 folds of equal size with --bins {folding.name}=q4."
        )
    if count < 2:
        raise InputError(
            f"{folding.name!r} has one value only, so holding it out leaves nothing to train on. "
            "Choose another --target."
        )
    if count > most:
        raise InputError(
            f"{folding.name!r} makes {counted(count, 'fold')}, and the limit is {most:,}. Choose a "
            f"coarser --target, cut a number column with --bins, or add --max-folds {count}."
        )
