"""The models to compare: what each is called, and which columns hold its output."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from shiftaudit.options.compare import CompareOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion
from shiftaudit.tables.patterns import expand_columns
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source


@dataclass(frozen=True, slots=True)
class Entrant:
    name: str
    roles: Roles


AnyEntrant = TypeVar("AnyEntrant", bound=Entrant)


def by_model(texts: Sequence[str], source: Source) -> dict[str | None, list[str]]:
    """The columns that an option gives to each model; under `None`, those that name no model."""
    named: dict[str | None, list[str]] = {}
    for text in texts:
        name, column = _split(text, source)
        named.setdefault(name, []).append(column)
    return named


def _split(text: str, source: Source) -> tuple[str | None, str]:
    name, equals, column = text.partition("=")
    return (name.strip(), column.strip()) if equals and not source.find(text) else (None, text)


def in_columns(source: Source, options: CompareOptions) -> list[Entrant]:
    """Models that each have their own columns of one table."""
    if options.lower or options.upper:
        raise InputError(
            "--lower and --upper name the same columns for every model, so the models must be "
            "in separate files (--with) or rows (--model-column)."
        )
    outputs: dict[str, dict[str, object]] = {}
    for role, flag in (("pred", "--pred"), ("value", "--value")):
        for given, text in (_split(each, source) for each in getattr(options, role)):
            for column in expand_columns(source, [text], flag):
                if (model := given or column) in outputs:
                    raise InputError(f"{flag} names {model!r} twice. Give each model once.")
                outputs[model] = {role: column}
    scores = by_model(options.score, source)
    unnamed = scores.pop(None, [])
    if unnamed and outputs:
        raise InputError(
            f"Say which model --score {unnamed[0]} belongs to, as in "
            f"--score {next(iter(outputs))}={unnamed[0]}."
        )
    predicting = list(outputs)
    for text in unnamed:
        outputs |= {c: {"score": c} for c in expand_columns(source, [text], "--score")}
    for name, columns in scores.items():
        known = source.find(str(name))
        name = known if known in predicting else name
        if predicting:
            require_model(str(name), predicting, "--score", f" Name one with --pred {name}=COLUMN.")
        outputs.setdefault(str(name), {})["score"] = expand_columns(source, columns, "--score")

    def roles(own: dict[str, object]) -> Roles:
        found = find_roles(source, options.of_model(**own), with_scores=False)
        # A column that merely has a usual name is no particular model's.
        return replace(
            found,
            pred=found.pred if "pred" in own else None,
            score=found.score if "score" in own else (),
            score_is_spare=False,
        )

    if len(outputs) < 2 and len(options.data) > 1:
        raise InputError(
            "To compare these files as one model each, say how their rows are paired: by the "
            "column that identifies a case, with --id COLUMN, or else by their order, with "
            f"--pair-by-position. They share {listing(source.names, limit=20)}."
        )
    if len(outputs) < 2:
        raise too_few(list(outputs), source)
    return [Entrant(name, roles(own)) for name, own in outputs.items()]


def too_few(names: Sequence[str], source: Source) -> InputError:
    likely = [name for name in source.names if "pred" in name.casefold()]
    first, second = likely[:2] if len(likely) > 1 else ("old", "new")
    return InputError(
        f"A comparison needs two models, and {f'only {names[0]!r}' if names else 'none'} is named. "
        f"Name their columns (--pred {first} --pred {second}), another file (--with NAME=FILE) or "
        f"the column that tells them apart (--model-column). {source.name} has "
        f"{listing(source.names, limit=20)}."
    )


def require_model(name: str, names: Sequence[str], flag: str, remedy: str = "") -> None:
    if name not in names:
        raise InputError(
            f"{flag} names the model {name!r}, but the models are {listing(names)}."
            f"{suggestion(name, names) or remedy}"
        )


def baseline_first(entrants: Sequence[AnyEntrant], options: CompareOptions) -> list[AnyEntrant]:
    names = [entrant.name for entrant in entrants]
    if repeated := [name for index, name in enumerate(names) if name in names[:index]]:
        raise InputError(f"Two models are called {repeated[0]!r}. Give --with another name.")
    if options.against is not None:
        require_model(options.against, names, "--against")
    return sorted(entrants, key=lambda entrant: entrant.name != options.against)
