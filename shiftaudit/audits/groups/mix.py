"""The mix of groups that an adjusted average is weighted to."""

import os
import re
from collections.abc import Mapping, Sequence

import numpy as np

from shiftaudit.metrics.evaluator import TalliedGrouping
from shiftaudit.options.groups import GroupsOptions
from shiftaudit.options.reading import ReadOptions
from shiftaudit.results.exclusions import same_value
from shiftaudit.results.scores import MISSING, value_text
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.bins import Edges
from shiftaudit.tables.classes import as_number
from shiftaudit.tables.groupings import Values, read_grouping
from shiftaudit.tables.source import open_source

#: In a table with one row for each group, the column that holds its share.
_SHARE_COLUMNS = ("share", "count", "weight", "n")
#: A comma, but not the one inside a bin's name.
_BETWEEN_SHARES = re.compile(r",(?![^,=(]*[\])])")


def read_mix(
    options: GroupsOptions, grouping: TalliedGrouping, edges: Edges
) -> tuple[dict[Values, float] | None, list[str]]:
    """Each group's share in the first grouping, and notes on groups that only one side has."""
    given = options.mix
    if given is None:
        return None, []
    if isinstance(given, str) and "=" in given and not os.path.lexists(given):
        given = dict(part.rpartition("=")[::2] for part in _BETWEEN_SHARES.split(given))
    if getattr(given, "ndim", None) == 1 and hasattr(given, "to_dict"):
        given = given.to_dict()
    if isinstance(given, Mapping):
        mix = {_group(name, grouping): _share(name, share) for name, share in given.items()}
    else:
        mix = _counted(given, grouping.columns, edges)
    if not (sum(mix.values()) > 0 and min(mix.values()) >= 0):
        raise InputError("The shares of --mix must be 0 or more, and not all 0.")

    notes, present = [], set(grouping.values)
    if absent := [_name(values) for values in mix if mix[values] and values not in present]:
        notes.append(f"There is no adjusted average: the mix has {listing(absent)}, the data not.")
    if unmixed := [_name(values) for values in grouping.values if values not in mix]:
        notes.append(f"The mix gives no share to {listing(unmixed)}.")
    return mix, notes


def _counted(data: object, columns: Sequence[str], edges: Edges) -> dict[Values, float]:
    source = open_source(ReadOptions(data=data))
    own = [source.resolve(column, "--mix") for column in columns]
    shares = [name for name in map(source.find, _SHARE_COLUMNS) if name and name not in own][:1]
    table = source.read([*own, *shares])
    own_edges = {name: edges[c] for name, c in zip(own, columns, strict=True) if c in edges}
    groups = read_grouping(table, own, own_edges)
    weights = table.numbers(shares[0]) if shares and len(groups) == table.rows else None
    return dict(zip(groups.values, np.bincount(groups.codes, weights).tolist(), strict=True))


def _group(name: object, grouping: TalliedGrouping) -> Values:
    parts = name if isinstance(name, tuple) else (name,)
    typed = "/".join(MISSING if part is None else str(part).strip() for part in parts)
    for values in grouping.values:
        if same_value(_name(values), typed):
            return values
    raise InputError(
        f"--mix names {typed!r}, which is not a group. The groups are "
        f"{listing(map(_name, grouping.values))}."
    )


def _share(name: object, share: object) -> float:
    number = as_number(str(share))
    if number is None:
        raise InputError(f"--mix takes shares as in 'a=3,b=1', and {name!r} has {share!r}.")
    return number


def _name(values: Values) -> str:
    return "/".join(map(value_text, values))
