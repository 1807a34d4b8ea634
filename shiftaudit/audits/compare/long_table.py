"""Models in the rows of one long table, lined up case by case."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.compare.joining import (
    checked,
    common_outputs,
    id_columns,
    named_models,
    own_roles,
    require_label,
    require_outputs,
)
from shiftaudit.audits.compare.lineup import Lineup, common_columns
from shiftaudit.audits.compare.matching import Side, partners
from shiftaudit.options.compare import CompareOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.source import Source

#: More than this, and the column is surely not the one that names models.
_MOST_MODELS = 200


def from_rows(source: Source, options: CompareOptions, grouped: Sequence[str]) -> Lineup:
    """The models of a long table, in the order in which they first appear."""
    column = source.resolve(str(options.model_column), "--model-column")
    ids, single = id_columns(source, options), common_outputs(source, options)
    if column in (*ids, *grouped):
        raise InputError(f"{column!r} names the models, so it cannot be in --id or --by as well.")
    by_name = {
        name: own_roles(source, options, name or "", **single)
        for name in (None, *named_models(source, options))
    }
    require_label(source, options)
    roles = by_name[None]
    common = common_columns(roles, grouped)
    table = source.read([column, *ids, *common, *(c for r in by_name.values() for c in r.columns)])
    models = table.categories(column)
    if None in models.values:
        unnamed = models.codes == models.values.index(None)
        table.refuse(unnamed, f"the model {column!r} is missing. Fill it in.")
    if len(models.values) > _MOST_MODELS:
        raise InputError(
            f"--model-column {column} names {len(models.values):,} models, and the limit is "
            f"{_MOST_MODELS}. Check the column, or keep fewer with --where."
        )
    rows = {str(name): np.flatnonzero(models.codes == n) for n, name in enumerate(models.values)}
    sides = {
        name: Side(f"Model {name!r}", table.take(rows[name]), ids)
        for name in sorted(rows, key=lambda name: rows[name][0])
    }
    first = next(iter(sides.values()))
    lineup = Lineup(first.table, roles, common)
    for name, side in sides.items():
        own = by_name.get(name, roles)
        require_outputs(own, source.name)
        if side is first:
            lineup.add(name, own, first.table, {})
        else:
            lineup.add(name, own, side.table.take(partners(first, side)), {c: c for c in common})
    return checked(lineup, source, options)
