"""Declared options as Click's parameters, and parsed values as options again."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from shiftaudit.options.base import OUTPUT, Options
from shiftaudit.options.gating import GATES
from shiftaudit.options.kinds import Option
from shiftaudit.options.reading import READING
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing

_TABLES = "tables"
_LAST_PANELS = {GATES: 1, READING: 2, OUTPUT: 3}
_KINDS = {float: "NUMBER", int: "N", str: "TEXT", bool: None}


class PanelOption(click.Option):
    def __init__(self, names: Sequence[str], panel: str, **settings: Any) -> None:
        super().__init__(names, **settings)
        self.panel = panel


def parameters(options: type[Options]) -> list[click.Parameter]:
    """None of them has a default here, so that one left out cannot override the config."""
    declared, tables = options.declared(), options.tables()
    found: list[click.Parameter] = []
    if tables:
        metavar = " ".join(f"[{option.metavar}]" for option in tables.values())
        found.append(click.Argument([_TABLES], nargs=-1, metavar=metavar, type=_path()))
    rest = sorted(declared, key=lambda name: _LAST_PANELS.get(declared[name].panel, 0))
    for name in dict.fromkeys([*options.essentials, *rest]):
        if name not in list(tables)[:1]:
            panel = "Main options" if name in options.essentials else declared[name].panel
            found.append(_flag(name, declared[name], panel))
    json = PanelOption(["--json"], OUTPUT, is_flag=True, help="Print the JSON report alone.")
    return [*found, json]


def given_options(options: type[Options], parsed: Mapping[str, Any]) -> dict[str, Any]:
    """What the user typed. Of two tables, the second takes the last path."""
    given = {}
    for name, option in options.declared().items():
        typed = parsed.get(name)
        if isinstance(typed, tuple) and not option.repeatable:
            # Click would keep the last, and a limit that is silently dropped may pass a gate.
            if len(set(typed)) > 1:
                raise InputError(f"{option.flag} takes one value, and was given {listing(typed)}.")
            typed = typed[0] if typed else None
        if typed is not None and typed is not False and typed != ():
            given[name] = typed
    if paths := list(parsed.get(_TABLES, ())):
        first, *second = options.tables()
        if second and len(paths) > 1 and second[0] not in given:
            given[second[0]] = paths.pop()
        given[first] = paths
    return given


def _path() -> click.Path:
    """For completion alone: the readers have better messages than Click's checks."""
    return click.Path(readable=False)


def _flag(name: str, option: Option[Any, Any], panel: str) -> PanelOption:
    text = option.help
    if option.choices:
        text += f" One of: {', '.join(option.choices)}."
    if option.default not in (None, ()):
        default = option.default
        shown = ",".join(map(str, default)) if isinstance(default, list | tuple) else default
        text += f" Default: {shown}."
    settings: dict[str, Any] = {"is_flag": True}
    if option.parsed_as is not bool:
        settings = {"multiple": True, "type": _path() if option.file else option.parsed_as}
    if option.choices:
        settings["shell_complete"] = lambda _ctx, _parameter, start: [
            choice for choice in option.choices if choice.startswith(start)
        ]
    names = [name, option.flag, *filter(None, [option.short])]
    metavar = option.metavar or _KINDS[option.parsed_as]
    return PanelOption(names, panel, help=text, metavar=metavar, **settings)
