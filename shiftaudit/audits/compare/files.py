"""Models that each have a file, lined up case by case."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shiftaudit.audits.compare.entrants import (
    Entrant,
    by_model,
    in_columns,
)
from shiftaudit.audits.compare.joining import (
    OUTPUTS,
    checked,
    common_outputs,
    has_outputs,
    id_columns,
    named_models,
    own_roles,
    require_label,
    require_outputs,
    unnamed_outputs,
)
from shiftaudit.audits.compare.lineup import Lineup, common_columns
from shiftaudit.audits.compare.matching import Side, partners
from shiftaudit.options.compare import CompareOptions
from shiftaudit.options.kinds import split_pair
from shiftaudit.results.record import Input
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.filtering import rows_meeting
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.usual_names import PRED_NAMES
from shiftaudit.tables.where import parse_rules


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
    require_label(whole, options)
    shared = entrants[0].roles
    ids, common = id_columns(whole, options), common_columns(shared, grouped)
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
        if has_outputs(entrant.roles):
            lineup.add(entrant.name, entrant.roles, cases, {})
    for name, other in others:
        roles = _roles_in_file(other, options, name)
        names = {column: found for column in common if (found := other.find(column))}
        if shared.label and roles.label:
            names[shared.label] = roles.label
        own_ids = id_columns(other, options)
        own = other.read([*own_ids, *names.values(), *roles.columns])
        rows = partners(Side(whole.name, table, ids), Side(other.name, own, own_ids), kept)
        lineup.add(name, roles, own.take(rows), names)
        left_out = {"--where": own.rows - len(rows)} if own.rows > len(rows) else {}
        lineup.inputs.append(Input(name=other.name, rows=own.rows, role="with", left_out=left_out))
    return checked(lineup, source, options)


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
            for role in OUTPUTS
        }
    )
    named = list(named_models(source, own))
    patterns = [text for text in (*own.pred, *own.value) if "*" in text and not source.find(text)]
    if patterns or max(map(len, (own.pred, own.value, named))) > 1:
        return in_columns(source, own)
    single, name = common_outputs(source, own), Path(_path(options.data[0]) or "baseline").stem
    if name in (Path(other).stem for other in others):
        name = "baseline"
    for role, (text, *_) in unnamed_outputs(source, own).items():
        if not any(_holds(other, text) for other in others.values()):
            name = name if role == "score" else text
        elif not _holds(source, text):
            del single[role]
    name = named[0] if named else name
    if options.lower and not source.find(options.lower):
        own = own.replace(lower=None, upper=None)
    return [Entrant(name, own_roles(source, own, name, **single))]


def _is_for(text: str, models: Mapping[str, Source]) -> bool:
    name, equals, _ = text.partition("=")
    return bool(equals) and name.strip() in models


def _holds(source: Source, text: str) -> bool:
    return bool(source.find(text) or source.find(text.split(",")[0].strip()))


def _roles_in_file(source: Source, options: CompareOptions, name: str) -> Roles:
    """Its output is in a column named as in the main table, or as the model, or as usual."""
    role, given = "value" if options.value else "pred", unnamed_outputs(source, options)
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
    roles = own_roles(
        source, own, name, score=given.get("score"), **{role: next(iter(found), None)}
    )
    require_outputs(roles, source.name)
    return replace(roles, label=label) if options.label else roles
