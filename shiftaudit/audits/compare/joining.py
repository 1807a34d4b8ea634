"""What the options say of models whose rows are to be paired: their IDs and their columns."""

from shiftaudit.audits.compare.entrants import (
    by_model,
    require_model,
    too_few,
)
from shiftaudit.audits.compare.lineup import Lineup
from shiftaudit.metrics.catalogue import may_use_scores
from shiftaudit.options.compare import CompareOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source

OUTPUTS = ("pred", "value", "score")


def has_outputs(roles: Roles) -> bool:
    return bool(roles.pred or roles.score or roles.value or roles.lower)


def id_columns(source: Source, options: CompareOptions) -> list[str]:
    if bool(options.id) == options.pair_by_position:
        raise InputError(
            "Say how the models' rows are paired: by the column that identifies a case, with "
            "--id, or else by their order, with --pair-by-position. Give one of the two."
        )
    named = [column for text in options.id for column in source.resolve_list(text, "--id")]
    if named and options.repeat_column:
        named.append(source.resolve(options.repeat_column, "--repeat-column"))
    return list(dict.fromkeys(named))


def own_roles(source: Source, options: CompareOptions, name: str, **columns: object) -> Roles:
    """A column that is given for this model by name comes before any in `columns`."""
    for role in OUTPUTS:
        if named := by_model(getattr(options, role), source).get(name):
            if role != "score" and len(named) > 1:
                raise InputError(f"--{role} names {name!r} twice. Give each model once.")
            columns[role] = named if role == "score" else named[0]
    own = options.of_model(**columns)
    return find_roles(source, own, required=False, with_scores=may_use_scores(options.metric))


def unnamed_outputs(source: Source, options: CompareOptions) -> dict[str, list[str]]:
    """The output columns that are given for no model in particular."""
    given = {role: by_model(getattr(options, role), source).get(None) for role in OUTPUTS}
    return {role: columns for role, columns in given.items() if columns}


def common_outputs(source: Source, options: CompareOptions) -> dict[str, object]:
    """The output columns that every model has under the same name."""
    given = unnamed_outputs(source, options)
    if any(len(given.get(role, ())) > 1 for role in ("pred", "value")):
        raise InputError("With --model-column, every model's output is in one column. Name one.")
    return {role: columns if role == "score" else columns[0] for role, columns in given.items()}


def named_models(source: Source, options: CompareOptions) -> dict[str, str]:
    """The models that are given a column by name, each with the option that does so."""
    return {
        name: f"--{role}"
        for role in OUTPUTS
        for name in filter(None, by_model(getattr(options, role), source))
    }


def checked(lineup: Lineup, source: Source, options: CompareOptions) -> Lineup:
    names = [model.name for model in lineup.models]
    if len(names) < 2:
        raise too_few(names, source)
    for name, flag in named_models(source, options).items():
        require_model(name, names, flag)
    return lineup


def require_label(source: Source, options: CompareOptions) -> None:
    """Unless the models come with ready results."""
    if not options.value:
        find_roles(source, options.of_model(), from_model=True)


def require_outputs(roles: Roles, where: str) -> None:
    if not has_outputs(roles):
        raise InputError(
            f"{where} has no prediction column by a usual name, such as y_pred. "
            "Name it with --pred, --score or --value."
        )
