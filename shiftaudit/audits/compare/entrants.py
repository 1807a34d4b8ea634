"""The models to compare: what each is called, and which columns hold its output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from shiftaudit.options.compare import CompareOptions
from shiftaudit.runtime.errors import InputError, listing, suggestion
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source


@dataclass(frozen=True, slots=True)
class Entrant:
    name: str
    roles: Roles


AnyEntrant = TypeVar("AnyEntrant", bound=Entrant)


def scores_by_model(options: CompareOptions, source: Source) -> dict[str | None, list[str]]:
    """The columns that `--score` gives to each model; under `None`, those that name no model."""
    scores: dict[str | None, list[str]] = {}
    for text in options.score:
        name, equals, columns = text.partition("=")
        if equals and not source.find(text):
            scores.setdefault(name.strip(), []).append(columns.strip())
        else:
            scores.setdefault(None, []).append(text)
    return scores


def in_columns(source: Source, options: CompareOptions) -> list[Entrant]:
    """Models that each have their own columns of one table."""
    if options.lower or options.upper:
        raise InputError(
            "--lower and --upper name the same columns for every model, so the models must be "
            "in separate files (--with) or rows (--model-column)."
        )
    outputs: dict[str, dict[str, object]] = {}
    for role, flag in (("pred", "--pred"), ("value", "--value")):
        for column in (c for t in getattr(options, role) for c in source.resolve_list(t, flag)):
            if column in outputs:
                raise InputError(f"{flag} names {column!r} twice. Give each model once.")
            outputs[column] = {role: column}
    scores = scores_by_model(options, source)
    unnamed = scores.pop(None, [])
    if unnamed and outputs:
        raise InputError(
            f"Say which model --score {unnamed[0]} belongs to, as in "
            f"--score {next(iter(outputs))}={unnamed[0]}."
        )
    predicting = list(outputs)
    for text in unnamed:
        outputs |= {column: {"score": column} for column in source.resolve_list(text, "--score")}
    for name, columns in scores.items():
        known = source.find(str(name))
        name = known if known in predicting else name
        if predicting:
            require_model(str(name), predicting, "--score")
        outputs.setdefault(str(name), {})["score"] = columns

    def roles(own: dict[str, object]) -> Roles:
        found = find_roles(source, options.of_model(**own), with_scores=False)
        # A column that merely has a usual name is no particular model's.
        return replace(
            found,
            pred=found.pred if "pred" in own else None,
            score=found.score if "score" in own else (),
            score_is_spare=False,
        )

    if len(outputs) < 2:
        raise too_few(list(outputs), source)
    return [Entrant(name, roles(own)) for name, own in outputs.items()]


def too_few(names: Sequence[str], source: Source) -> InputError:
    likely = [name for name in source.names if "pred" in name.casefold()]
    first, second = likely[:2] if len(likely) > 1 else ("old", "new")
    return InputError(
        f"A comparison needs two models, and there is {f'only {names[0]!r}' if names else 'none'}. "
        f"Name their columns (--pred {first} --pred {second}), another file (--with NAME=FILE) or "
        f"the column that tells them apart (--model-column). {source.name} has "
        f"{listing(source.names, limit=20)}."
    )


def require_model(name: str, names: Sequence[str], flag: str) -> None:
    if name not in names:
        raise InputError(
            f"{flag} names the model {name!r}, but the models are {listing(names)}."
            f"{suggestion(name, names)}"
        )


def baseline_first(entrants: Sequence[AnyEntrant], options: CompareOptions) -> list[AnyEntrant]:
    names = [entrant.name for entrant in entrants]
    if repeated := [name for index, name in enumerate(names) if name in names[:index]]:
        raise InputError(f"Two models are called {repeated[0]!r}. Give --with another name.")
    if options.against is not None:
        require_model(options.against, names, "--against")
    return sorted(entrants, key=lambda entrant: entrant.name != options.against)
