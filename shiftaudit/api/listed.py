"""The audits that a config lists, as `check` will run them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shiftaudit.api.command import Audit
from shiftaudit.api.config import NAME, Config, Settings
from shiftaudit.api.registry import AUDITS, load_audit
from shiftaudit.options.base import Options
from shiftaudit.options.check import CheckOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion

_EXAMPLE = '[groups] with by = "device" and fail_under = 0.8 on the lines below it'


@dataclass(frozen=True, slots=True)
class Listed:
    name: str
    audit: Audit[Any, Any]
    #: Or why they are invalid, which stops this audit alone.
    options: Options | InputError
    #: False if `--only` leaves it out. Its files are still protected.
    wanted: bool
    #: The files that it reads, each with its flag.
    inputs: Sequence[tuple[str, Path]]


def listed_audits(options: CheckOptions) -> list[Listed]:
    config = Config.find(options.config)
    if config.path is None:
        raise InputError(
            f"There is no config here. List the audits in shiftaudit.toml, as in {_EXAMPLE}, "
            "or name the file with --config."
        )
    sections = [
        (command, section)
        for command, tables in config.sections.items()
        if command in AUDITS
        for section in tables
    ]
    if not sections:
        raise InputError(f"{config.path} lists no audit. Add one, such as {_EXAMPLE}.")
    if idle := config.idle_gates(command for command, _ in sections):
        raise InputError(
            f"{config.path} sets {listing(idle)} at the top, but none of its audits has such a "
            "gate, so it could never fail. Add the audit that it is meant for, or remove it."
        )
    names = _names(sections, config)
    known = dict.fromkeys([*names, *(command for command, _ in sections)])
    for name in options.only:
        if name not in known:
            hint = suggestion(name, known, or_list=True)
            raise InputError(f"--only: {config.path} has no audit {name!r}.{hint}")

    overrides = _overrides(options, config)
    if "data" in overrides and all("data" in section for _, section in sections):
        raise InputError(
            f"Every audit in {config.path} names its own data, so the table given would not be "
            "read. Leave it out, or move `data` to the top of the config."
        )
    return [
        Listed(
            name,
            load_audit(command),
            _options(config, command, section, overrides),
            wanted=not options.only or bool({name, command} & set(options.only)),
            inputs=_inputs(config, command, section),
        )
        for name, (command, section) in zip(names, sections, strict=True)
    ]


def _names(sections: Sequence[tuple[str, Settings]], config: Config) -> list[str]:
    """An audit with no name goes by its command and grouping, and by a number if that is taken."""
    given = Counter(str(section[NAME]) for _, section in sections if NAME in section)
    if repeated := [name for name, count in given.items() if count > 1]:
        raise InputError(
            f"{config.path} gives the name {listing(repeated)} to more than one audit."
        )
    names = []
    for command, section in sections:
        by = section.get("by", [])
        by = " and ".join(map(str, by)) if isinstance(by, list) else by
        name = str(section.get(NAME, f"{command} by {by}" if by else command))
        if NAME not in section:
            given[name] += 1
        names.append(f"{name} ({given[name]})" if NAME not in section and given[name] > 1 else name)
    return names


def _overrides(options: CheckOptions, config: Config) -> Settings:
    """What `check` was given for its audits, beyond what the top of the config gives them."""
    usual = CheckOptions(**config.settings("check", {}))
    if config.settings("check").get("update_baselines"):
        raise InputError(
            f"{config.path} sets update_baselines, so no drop could ever fail. "
            "Give --update-baselines only on the command line, when a change is accepted."
        )
    changed = {
        name: getattr(options, name)
        for name in ("seed", "jobs")
        if getattr(options, name) != getattr(usual, name)
    }
    if not all(isinstance(table, str) for table in options.data) or options.data != usual.data:
        changed["data"] = options.data
    return changed


def _inputs(config: Config, command: str, section: Settings) -> list[tuple[str, Path]]:
    """Found apart from its other options, so that a typing error leaves no file unprotected."""
    declared = load_audit(command).options.declared()
    files = {key: value for key, value in section.items() if key != NAME and declared[key].file}
    options = _options(config, command, files, {})
    return [] if isinstance(options, InputError) else list(options.files("input"))


def _options(
    config: Config, command: str, section: Settings, overrides: Settings
) -> Options | InputError:
    try:
        settings = config.settings(command, section)
        settings |= {k: v for k, v in overrides.items() if k != "data" or k not in section}
        if "output" not in section:
            # At the top of the config it names the combined report.
            settings.pop("output", None)
        options: Options = load_audit(command).options(**settings | {"config": config.path})
    except InputError as error:
        return error
    return options
