"""The commands, in the order that `--help` lists them. Each loads only when it is used."""

from importlib import import_module
from typing import Any

from shiftaudit.api.command import Audit, Command
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion

AUDITS = (
    "groups",
    "compare",
    "slices",
    "logo",
    "corrupt",
    "shift",
    "estimate",
    "ood",
    "drift",
    "backtest",
    "train",
)
COMMANDS = (*AUDITS, "check", "report")


def load_command(name: str) -> Command[Any]:
    if name not in COMMANDS:
        raise InputError(
            f"There is no command {name!r}.{suggestion(name, COMMANDS)} "
            f"The commands are {listing(COMMANDS, limit=len(COMMANDS))}."
        )
    command: Command[Any] = import_module(f"shiftaudit.api.commands.{name}").COMMAND
    return command


def load_audit(name: str) -> Audit[Any, Any]:
    command = load_command(name)
    if not isinstance(command, Audit):
        raise InputError(f"{name!r} is not an audit.")
    return command
