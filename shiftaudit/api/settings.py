"""The settings that a report records."""

import os
from collections.abc import Mapping
from typing import Any

from shiftaudit.options.base import Options
from shiftaudit.results.storage import to_builtins

#: These say where and how the work ran, and never change a result.
_INCIDENTAL = {"data", "current", "output", "config", "jobs", "scheduler", "write_rows"}


def settings_of(options: Options, inferred: Mapping[str, Any]) -> dict[str, Any]:
    given = {
        name.rstrip("_"): _plain(value)
        for name, value in vars(options).items()
        if name not in _INCIDENTAL
    }
    return {
        name: value
        for name, value in (given | to_builtins(inferred)).items()
        if value is not False and value not in (None, [], {})
    }


def _plain(value: object) -> Any:
    """A table or a model is recorded by its kind, since a report never holds rows."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return getattr(value, "__name__", type(value).__name__)
