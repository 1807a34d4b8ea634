"""Models from other files, or from other rows of a long table, lined up case by case."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shiftaudit.audits.compare.entrants import (
    Entrant,
    by_model,
    in_columns,
    require_model,
    too_few,
)
from shiftaudit.audits.compare.lineup import Lineup, common_columns
from shiftaudit.audits.compare.matching import Side, partners
from shiftaudit.metrics.catalogue import may_use_scores
from shiftaudit.options.compare import CompareOptions
from shiftaudit.options.kinds import split_pair
from shiftaudit.results.record import Input
from shiftaudit.runtime.errors import InputError, listing
from shiftaudit.tables.filtering import rows_meeting
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.usual_names import PRED_NAMES
from shiftaudit.tables.where import parse_rules

#: More than this, and the column is surely not the one that names models.
_MOST_MODELS = 200
_OUTPUTS = ("pred", "value", "score")


def _has_outputs(roles: Roles) -> bool:
    return bool(roles.pred or roles.score or roles.value or roles.lower)


def _ids(source: Source, options: CompareOptions) -> list[str]:
    if bool(options.id) == options.pair_by_position:
        raise InputError(
            "Say how the models' rows are paired: by the column that identifies a case, with "
            "--id, or else by their order, with --pair-by-position. Give one of the two."
        )
    named = [column for text in options.id for column in source.resolve_list(text, "--id")]
    if named and options.repeat_column:
        named.append(source.resolve(options.repeat_column, "--repeat-column"))
    return list(dict.fromkeys(named))


def _own_roles(source: Source, options: CompareOptions, name: str, **columns: object) -> Roles:
    """A column that is given for this model by name comes before any in `columns`."""
    for role in _OUTPUTS:
        if named := by_model(getattr(options, role), source).get(name):
            if role != "score" and len(named) > 1:
                raise InputError(f"--{role} names {name!r} twice. Give each model once.")
            columns[role] = named if role == "score" else named[0]
    own = options.of_model(**columns)
    return find_roles(source, own, required=False, with_scores=may_use_scores(options.metric))


def _unnamed(source: Source, options: CompareOptions) -> dict[str, list[str]]:
    """The output columns that are given for no model in particular."""
    given = {role: by_model(getattr(options, role), source).get(None) for role in _OUTPUTS}
    return {role: columns for role, columns in given.items() if columns}


def _single(source: Source, options: CompareOptions) -> dict[str, object]:
    """The output columns that every model has under the same name."""
    given = _unnamed(source, options)
    if any(len(given.get(role, ())) > 1 for role in ("pred", "value")):
        raise InputError("With --model-column, every model's output is in one column. Name one.")
    return {role: columns if role == "score" else columns[0] for role, columns in given.items()}


def _named(source: Source, options: CompareOptions) -> dict[str, str]:
    """The models that are given a column by name, each with the option that does so."""
    return {
        name: f"--{role}"
        for role in _OUTPUTS
        for name in filter(None, by_model(getattr(options, role), source))
    }


def _check(lineup: Lineup, source: Source, options: CompareOptions) -> Lineup:
    names = [model.name for model in lineup.models]
    if len(names) < 2:
        raise too_few(names, source)
    for name, flag in _named(source, options).items():
        require_model(name, names, flag)
    return lineup


def _require_label(source: Source, options: CompareOptions) -> None:
    """Unless the models come with ready results."""
    if not options.value:
        find_roles(source, options.of_model(), from_model=True)


def from_rows(source: Source, options: CompareOptions, grouped: Sequence[str]) -> Lineup:
    """The models of a long table, in the order in which they first appear."""
    column = source.resolve(str(options.model_column), "--model-column")
    ids, single = _ids(source, options), _single(source, options)
    if column in (*ids, *grouped):
        raise InputError(f"{column!r} names the models, so it cannot be in --id or --by as well.")
    by_name = {
        name: _own_roles(source, options, name or "", **single)
        for name in (None, *_named(source, options))
    }
    _require_label(source, options)
    roles = by_name[None]
    common = common_columns(roles, grouped)
    table = source.read([column, *ids, *common, *(c for r in by_name.values() for c in r.columns)])
    models = table.categories(column)
    if None in models.values:
        row = int(np.argmax(models.codes == len(models.values) - 1))
        raise InputError(f"{table.locate(row)}: the model {column!r} is missing. Fill it in.")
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
        _require_outputs(own, source.name)
        if side is first:
            lineup.add(name, own, first.table, {})
        else:
            lineup.add(name, own, side.table.take(partners(first, side)), {c: c for c in common})
    return _check(lineup, source, options)


def files_as_models(options: CompareOptions) -> CompareOptions:
    """Several files are stacked, unless their rows are to be paired: then each is a model."""
    paired = options.id or options.pair_by_position
    if len(options.data) < 2 or not paired or options.with_ or options.model_column:
        return options
    paths = [_path(table) or f"table {n}" for n, table in enumerate(options.data, 1)]
    stems = [Path(path).stem for path in paths]
    names = stems if len(set(stems)) == len(stems) else paths
    return options.replace(
        data=options.data[:1], with_=list(zip(names[1:], options.data[1:], strict=True))
    )


def _path(table: object) -> str | None:
    return os.fspath(table) if isinstance(table, str | os.PathLike) and table != "-" else None


def from_files(source: Source, options: CompareOptions, grouped: Sequence[str]) -> Lineup:
    """The rows that --where removes from the main table need no partner, but may have one."""
    unfiltered = options.replace(where=None)
    whole = open_source(unfiltered) if options.where else source
    others = [
        (name, open_source(unfiltered.replace(as_text=None), [data]))
        for name, data in map(_named_table, options.with_)
    ]
    entrants = _main_models(whole, options, dict(others))
    _require_label(whole, options)
    shared = entrants[0].roles
    ids, common = _ids(whole, options), common_columns(shared, grouped)
    rule = [
        replace(c, column=whole.resolve(c.column, "--where")) for c in parse_rules(options.where)
    ]
    outputs = [column for entrant in entrants for column in entrant.roles.columns]
    table = whole.read([*ids, *common, *outputs, *(condition.column for condition in rule)])
    kept, cases = rows_meeting(table, rule), table
    source.require_rows(int(kept.sum()))
    if not kept.all():
        cases = replace(table.take(np.flatnonzero(kept)), filtered=int((~kept).sum()))
    lineup = Lineup(cases, shared, common, sources=[whole, *(other for _, other in others)])
    for entrant in entrants:
        if _has_outputs(entrant.roles):
            lineup.add(entrant.name, entrant.roles, cases, {})
    for name, other in others:
        roles = _roles_in_file(other, options, name)
        names = {column: found for column in common if (found := other.find(column))}
        if shared.label and roles.label:
            names[shared.label] = roles.label
        own_ids = _ids(other, options)
        own = other.read([*own_ids, *names.values(), *roles.columns])
        rows = partners(Side(whole.name, table, ids), Side(other.name, own, own_ids), kept)
        lineup.add(name, roles, own.take(rows), names)
        left_out = {"--where": own.rows - len(rows)} if own.rows > len(rows) else {}
        lineup.inputs.append(Input(name=other.name, rows=own.rows, role="with", left_out=left_out))
    return _check(lineup, source, options)


def _named_table(given: str | tuple[object, object]) -> tuple[str, object]:
    if isinstance(given, tuple):
        return str(given[0]), given[1]
    return split_pair(given, "--with", "new=new.csv")


def _main_models(
    source: Source, options: CompareOptions, others: Mapping[str, Source]
) -> list[Entrant]:
    """A lone one is called as the options say, or after a column that is its own, or its file."""
    own = options.replace(
        **{
            role: [text for text in getattr(options, role) if not _is_for(text, others)]
            for role in _OUTPUTS
        }
    )
    named = list(_named(source, own))
    patterns = [text for text in (*own.pred, *own.value) if "*" in text and not source.find(text)]
    if patterns or max(map(len, (own.pred, own.value, named))) > 1:
        return in_columns(source, own)
    single, name = _single(source, own), Path(_path(options.data[0]) or "baseline").stem
    if name in (Path(other).stem for other in others):
        name = "baseline"
    for role, (text, *_) in _unnamed(source, own).items():
        if not any(_holds(other, text) for other in others.values()):
            name = name if role == "score" else text
        elif not _holds(source, text):
            del single[role]
    name = named[0] if named else name
    if options.lower and not source.find(options.lower):
        own = own.replace(lower=None, upper=None)
    return [Entrant(name, _own_roles(source, own, name, **single))]


def _is_for(text: str, models: Mapping[str, Source]) -> bool:
    name, equals, _ = text.partition("=")
    return bool(equals) and name.strip() in models


def _holds(source: Source, text: str) -> bool:
    return bool(source.find(text) or source.find(text.split(",")[0].strip()))


def _roles_in_file(source: Source, options: CompareOptions, name: str) -> Roles:
    """Its output is in a column named as in the main table, or as the model, or as usual."""
    role, given = "value" if options.value else "pred", _unnamed(source, options)
    found = list(dict.fromkeys(filter(None, map(source.find, [name, *given.get(role, ())]))))
    if found and role == "pred" and role not in given:
        found += [c for c in source.names if c.casefold() in PRED_NAMES and c not in found]
    if len(found) > 1 and name not in by_model(getattr(options, role), source):
        raise InputError(
            f"{source.name} has several columns that could be {name}'s: {listing(found)}. "
            f"Name one, as in --{role} {name}={found[0]}."
        )
    label = options.label and source.find(options.label)
    own = options.replace(label=label, weight=None, cluster=None, repeat_column=None)
    roles = _own_roles(
        source, own, name, score=given.get("score"), **{role: next(iter(found), None)}
    )
    _require_outputs(roles, source.name)
    return replace(roles, label=label) if options.label else roles


def _require_outputs(roles: Roles, where: str) -> None:
    if not _has_outputs(roles):
        raise InputError(
            f"{where} has no prediction column by a usual name, such as y_pred. "
            "Name it with --pred, --score or --value."
        )
