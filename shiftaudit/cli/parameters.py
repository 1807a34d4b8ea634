"""Declared options as Typer's parameters, and parsed values as options again."""

from collections.abc import Mapping
from inspect import Parameter
from types import GenericAlias
from typing import Any

import typer

from shiftaudit.options.base import OUTPUT, Options
from shiftaudit.options.kinds import Option

_TABLES = "tables"


def parameters(options: type[Options]) -> list[Parameter]:
    """None of them has a default here, so that one left out cannot override the config."""
    declared = options.declared()
    found = []
    if tables := [option for option in declared.values() if option.positional]:
        argument = typer.Argument(
            None,
            help=" ".join(option.help for option in tables),
            metavar=" ".join(str(option.metavar) for option in tables),
            show_default=False,
        )
        found.append(_parameter(_TABLES, list[str], argument))
    rest = sorted(declared, key=lambda name: declared[name].panel == OUTPUT)
    for name in dict.fromkeys([*options.essentials, *rest]):
        option = declared[name]
        if not option.positional:
            kind = GenericAlias(list, option.parsed_as) if option.repeatable else option.parsed_as
            found.append(_parameter(name, kind, _flag(option, name in options.essentials)))
    json = typer.Option(
        False, "--json", help="Print the JSON report, and nothing else.", rich_help_panel=OUTPUT
    )
    return [*found, _parameter("json", bool, json)]


def given_options(options: type[Options], parsed: Mapping[str, Any]) -> dict[str, Any]:
    """What the user typed. Of two tables, the second takes the last path."""
    given = {
        name: value
        for name, value in parsed.items()
        if value is not None and value is not False and value != []
    }
    if paths := given.pop(_TABLES, None):
        first, *second = (name for name, each in options.declared().items() if each.positional)
        if second and len(paths) > 1:
            *paths, given[second[0]] = paths
        given[first] = paths
    return given


def _parameter(name: str, kind: object, default: object) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def _flag(option: Option[Any, Any], essential: bool) -> Any:
    text = option.help
    if option.choices:
        text += f" One of: {', '.join(option.choices)}."
    if option.default not in (None, ()):
        default = option.default
        shown = ",".join(map(str, default)) if isinstance(default, list | tuple) else default
        text += f" Default: {shown}."
    kinds = {float: "NUMBER", int: "N", str: "TEXT", bool: None}
    return typer.Option(
        None,
        option.flag,
        *filter(None, [option.short]),
        help=text.replace("[", r"\["),
        metavar=option.metavar or kinds[option.parsed_as],
        show_default=False,
        rich_help_panel=None if essential else option.panel,
        autocompletion=(lambda: option.choices) if option.choices else None,
    )
