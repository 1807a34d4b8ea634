"""Two sides from one table, by `--split`."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.options.pairs import PairOptions
from shiftaudit.results.exclusions import same_value
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.categories import Categories
from shiftaudit.tables.succession import sorted_labels
from shiftaudit.tables.table import Table

#: Names for the earlier of two sides, the likeliest first.
_REFERENCE_NAMES = (
    *("reference", "ref", "train", "training", "source", "baseline", "before", "old"),
    *("validation", "valid", "val", "dev", "test"),
)
_CURRENT_NAMES = ("current", "new", "after", "target", "production", "prod", "live")


def split_table(table: Table, column: str, options: PairOptions) -> Sides[Table]:
    """Each side is named after its values, so that the output says which was which."""
    sides = table.categories(column)
    if None in sides.values:
        table.refuse(
            sides.codes == sides.values.index(None),
            f"{column!r} is empty, so the row is on neither side. "
            f"Leave such rows out with --where '{column} is not missing'.",
        )
    reference = _named(sides, options.reference_value, column, "--reference-value")
    current = _named(sides, options.current_value, column, "--current-value")
    if not (reference or current):
        reference = [_default_reference(table, column, sides)]
    others = [code for code in range(len(sides.values)) if code not in (*reference, *current)]
    reference, current = reference or others, current or others
    if not (reference and current) or set(reference) & set(current):
        raise InputError(
            f"Each side needs values of {column!r} of its own. It holds {listing(sides.values)}."
        )

    def side(codes: Sequence[int], filtered: int) -> Table:
        values = ", ".join(str(sides.values[code]) for code in codes[:4]) + "…" * (len(codes) > 4)
        origin = replace(table.origin, name=f"{table.name} ({column}={values})")
        rows = table.take(np.flatnonzero(np.isin(sides.codes, codes)))
        return replace(rows, origin=origin, filtered=filtered)

    return Sides(side(reference, table.filtered), side(current, 0))


def _named(sides: Categories, typed: Sequence[str], column: str, flag: str) -> list[int]:
    codes = []
    for text in typed:
        found = [code for code, value in enumerate(sides.values) if same_value(value, text)]
        if not found:
            raise InputError(f"{flag} {text}: {column!r} holds {listing(sides.values)}.")
        codes += found
    return sorted(set(codes))


def _default_reference(table: Table, column: str, sides: Categories) -> int:
    if len(sides.values) != 2:
        remedy = (
            "Say which mark the reference with --reference-value."
            if len(sides.values) > 2
            else "Use a column that has a value for each side."
        )
        raise InputError(
            f"--split {column} holds {listing(sides.values)}, not two values. {remedy}"
        )
    folded = [str(value).casefold() for value in sides.values]
    for name in _REFERENCE_NAMES:
        if name in folded:
            return folded.index(name)
    for name in _CURRENT_NAMES:
        if name in folded:
            return 1 - folded.index(name)
    if re.fullmatch(r"(is|in)?[ _]?(train|training|ref|reference)", column.casefold()):
        return 1
    names = [str(value) for value in sides.values]
    if in_order := sorted_labels(names):
        return names.index(in_order[0])
    return int(sides.codes[0]) if table.kind(column) in ("text", "category") else 0
