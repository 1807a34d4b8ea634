"""From the options to a pair of tables, read so that their columns mean the same."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import chain

from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.precision import in_one_precision
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.audits.pairs.splitting import split_table
from shiftaudit.models.choosing import candidate_columns, choose_features
from shiftaudit.models.features import Features
from shiftaudit.models.loading import open_model
from shiftaudit.models.reading import read_aligned
from shiftaudit.models.scoring import roles_of
from shiftaudit.options.pairs import PairOptions
from shiftaudit.options.scoring import GroupOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import grouping_columns
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.table import Table


def read_pair(
    options: PairOptions, *, every_column: bool = False, current_alone: bool = False
) -> Pair:
    """`every_column` keeps the columns that have no role too, for writing the rows out.

    If the `current_alone` is grouped and scored, the reference may lack the columns for that.
    """
    if not (options.current or options.split):
        raise InputError(
            "Give two tables, the reference and then the current one; or one table, and with "
            "--split the column that divides it."
        )
    source = open_source(options)
    other = open_source(options, options.current, like=source.names) if options.current else source
    model = None if options.model is None else open_model(options)
    own = _lenient(options, source, other) if current_alone else options
    roles = current_roles = _find_roles(source, own)
    if current_alone and not model:
        current_roles = _find_roles(other, _lenient(options, other, source))
    split = options.split and source.resolve(options.split, "--split")
    embedding = options.embedding and source.resolve(options.embedding, "--embedding")
    by, bins = (options.by, options.bins) if isinstance(options, GroupOptions) else ((), ())
    groupings = grouping_columns(other if current_alone else source, by)
    grouped = list(chain(*groupings))
    for flag, names in (("--by", grouped), ("--cluster", roles.cluster)):
        if absent := [name for name in names if name not in other.names]:
            raise InputError(f"{flag}: {other.name} has no column {listing(absent)}. Add it.")

    named = [*roles.columns, *current_roles.columns, *grouped, *filter(None, [split, embedding])]
    wanted = list(dict.fromkeys([*candidate_columns(source, options), *named]))
    first = source.read(None if every_column else [c for c in wanted if c in source.names])
    if split:
        tables = split_table(first, split, options)
    else:
        present = [name for name in wanted if name in other.names] or None
        tables = Sides(first, other.read(None if every_column else present))
        if first.name == tables.current.name:
            tables = Sides(*map(_named_by_side, tables, Sides._fields))

    reasons = roles_of(source, own, roles)
    reasons |= {c: why for c, why in ((split, "the split"), (embedding, "the embedding")) if c}
    needed = model.columns if model else None
    chosen = choose_features(source, tables.reference, options, reasons, needed, required=False)
    if not roles.label and (absent := [n for n in chosen.names if n not in other.names]):
        raise InputError(
            f"{tables.current.name} has no column {listing(absent)}. If that is the label, name "
            "it with --label. If it is a feature, add it, or leave it out with --exclude."
        )
    features = in_one_precision(read_aligned(tables, chosen.names)) if chosen.names else None
    unexplained = {c: why for c, why in chosen.left_out.items() if c not in reasons}
    notes = replace(chosen, left_out=unexplained).notes
    if added := [name for name in other.names if name not in (*source.names, *named)]:
        notes.append(f"Only in {other.name}, so not compared: {listing(added)}.")
    binned = (source, tables[0]) if set(grouped) <= set(source.names) else (other, tables[1])
    return Pair(
        source=source,
        tables=tables,
        roles=replace(roles, stacked=not split),
        current_roles=current_roles,
        model=model,
        features=features,
        embedding=_read_embedding(tables, embedding) if embedding else None,
        groupings=groupings,
        edges=find_edges(binned[0], bins, grouped, binned[1]),
        current_source=other,
        column_notes=notes,
        seed=options.seed,
    )


def _lenient(options: PairOptions, source: Source, other: Source) -> PairOptions:
    """Without the roles whose columns only the other table has."""
    named = {"label": options.label, "pred": options.pred, "weight": options.weight}
    named["score"] = next(iter(options.score), None)
    return options.replace(
        **{role: None for role, c in named.items() if c and other.find(c) and not source.find(c)}
    )


def _find_roles(source: Source, options: PairOptions) -> Roles:
    from_model = options.model is not None
    if from_model and (options.pred or options.score):
        raise InputError("--model makes the predictions, so leave out --pred and --score, or it.")
    roles = find_roles(source, options, from_model=from_model, required=from_model)
    # A `y` that the user lists among the features is a coordinate, not the label.
    listed = {source.find(name.strip()) for text in options.features for name in text.split(",")}
    if roles.label in listed and not (options.label or from_model):
        return replace(roles, label=None)
    return roles


def _read_embedding(tables: Sides[Table], column: str) -> Sides[Features]:
    for table in tables:
        if column not in table.names or table.kind(column) != "list":
            raise InputError(
                f"--embedding: {table.name} has no column {column!r} that holds a list of numbers "
                "in each row. For one column per dimension, use --features."
            )
    return in_one_precision(read_aligned(tables, [column]))


def _named_by_side(table: Table, side: str) -> Table:
    """Two tables in memory go by one name, and messages must tell them apart."""
    files = [f"{file} ({side})" for file in table.origin.files]
    origin = replace(table.origin, name=f"{table.name} ({side})", files=files)
    spans = [replace(span, locate=partial(_located, span.locate, side)) for span in table.spans]
    return replace(table, origin=origin, spans=spans)


def _located(locate: Callable[[int], str], side: str, row: int) -> str:
    return f"{locate(row)} ({side})"
