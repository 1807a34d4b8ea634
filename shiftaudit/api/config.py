"""Defaults from `shiftaudit.toml`, or from `[tool.shiftaudit]` in `pyproject.toml`."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from shiftaudit.api.registry import AUDITS, COMMANDS, load_command
from shiftaudit.options.gating import GATES
from shiftaudit.options.guesses import instead_of
from shiftaudit.options.kinds import Option
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import suggestion

Settings = dict[str, Any]
#: The key of an audit's table that says what `check` calls it.
NAME = "name"


@dataclass(frozen=True, slots=True)
class Config:
    path: Path | None
    #: Top-level keys, which apply to every command that has such an option.
    shared: Mapping[str, Any]
    #: Each command's table, or several where it is written `[[command]]`.
    sections: Mapping[str, list[Settings]]

    @classmethod
    def find(cls, named: str | Path | None = None) -> Self:
        """The named file, or else the one in the current folder, if any."""
        candidates = [Path("shiftaudit.toml"), Path("pyproject.toml")]
        for path in [Path(named)] if named else filter(Path.is_file, candidates):
            table: Any = _read(path)
            tools = table.get("tool", {})
            # In our own file, keys beside [tool.shiftaudit] would be passed over unseen.
            is_nested = "tool" in table and (path.name != "shiftaudit.toml" or len(table) == 1)
            if isinstance(tools, dict) and (is_nested or path.name == "pyproject.toml"):
                table = tools.get("shiftaudit")
            if table is None and named:
                raise InputError(f"{path} has no [tool.shiftaudit] table.")
            if table is not None:
                return cls._of(path, table)
        return cls(None, {}, {})

    @classmethod
    def _of(cls, path: Path, table: object) -> Self:
        if not isinstance(table, dict):
            raise InputError(f"{path}: tool.shiftaudit must be a table.")
        shared, sections = {}, {}
        _require_once(path, table)
        for key, value in table.items():
            tables = value if isinstance(value, list) else [value]
            if key in COMMANDS and all(isinstance(each, dict) for each in tables):
                sections[key] = [_section(path, key, each) for each in tables]
            else:
                _shared_option(path, key)
                shared[key] = value
        return cls(path, shared, sections)

    def settings(self, command: str, section: Settings | None = None) -> Settings:
        """A command's options. Of several `[[command]]` tables, none applies unless it is named."""
        if self.path is None:
            return {}
        declared = load_command(command).options.declared()
        if section is None:
            own = self.sections.get(command, [])
            section = own[0] if len(own) == 1 else {}
        return {
            name: _checked(self.path, declared[name], value)
            for key, value in (*self.shared.items(), *section.items())
            if (name := _option_name(key, declared))
        }

    def idle_gates(self, commands: Iterable[str]) -> list[str]:
        """The top-level keys that set a gate which none of these commands has."""
        own = [load_command(command).options.declared() for command in (*commands, "check")]
        return [
            key
            for key in self.shared
            if not any(_option_name(key, declared) for declared in own)
            and _shared_option(self.path, key).panel == GATES
        ]


def _read(path: Path) -> Settings:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The config {path} is not valid TOML: {error}.") from error


def _option_name(key: str, declared: Mapping[str, object]) -> str | None:
    name = key.replace("-", "_")
    return next((known for known in (name, f"{name}_") if known in declared), None)


def _require_once(path: Path, table: Settings) -> None:
    for key in table:
        if (twin := key.replace("-", "_")) != key and twin in table:
            raise InputError(f"{path} has both {key!r} and {twin!r}. Keep one.")


def _shared_option(path: Path | None, key: str) -> Option[Any, Any]:
    known = list(COMMANDS)
    for command in COMMANDS:
        declared = load_command(command).options.declared()
        if name := _option_name(key, declared):
            option: Option[Any, Any] = declared[name]
            return option
        known += declared
    raise InputError(f"{path} has an unknown key, {key!r}.{suggestion(key, known)}")


def _section(path: Path, command: str, table: Settings) -> Settings:
    """The table under its options' names. Values are checked only when they are used."""
    declared, settings = load_command(command).options.declared(), {}
    _require_once(path, table)
    for key, value in table.items():
        name = key if key == NAME and command in AUDITS else _option_name(key, declared)
        if name is None:
            hint = instead_of(key, declared) or suggestion(key, declared)
            if isinstance(value, dict) and command in AUDITS:
                hint += f' For several audits, write [[{command}]] above each, with name = "{key}".'
            raise InputError(f"{path} has an unknown key, {key!r}, in [{command}].{hint}")
        settings[name] = value
    return settings


def _checked(path: Path, option: Option[Any, Any], value: object) -> object:
    """The value, known to suit its option, with paths taken from the config's folder."""
    try:
        option.read(value)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if not option.file or path.parent == Path():
        return value
    return _beside(path.parent, value, option.metavar)


def _beside(folder: Path, value: object, metavar: str | None) -> object:
    if isinstance(value, list):
        return [_beside(folder, item, metavar) for item in value]
    if isinstance(value, dict):
        return {name: _beside(folder, item, "FILE") for name, item in value.items()}
    if not isinstance(value, str) or value == "-" or value.startswith("~"):
        return value
    if metavar == "NAME=FILE" and "=" in value:
        name, _, file = value.partition("=")
        return f"{name}={folder / file}"
    # These also take text that is no path: shares such as `a=3,b=1`, or a name such as `linear`.
    if metavar in ("TABLE|SHARES", "MODEL") and not (folder / value).is_file():
        return value if metavar == "MODEL" or "=" in value else str(folder / value)
    return str(folder / value)
