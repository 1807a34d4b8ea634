"""Reports as JSON text, and back."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from shiftaudit.results.record import SCHEMA_VERSION, Record
from shiftaudit.runtime.errors import InputError


class _Header(msgspec.Struct):
    schema: int
    command: str = ""
    version: str = ""


def to_json(record: Record[Any]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record), indent=2) + b"\n"


def to_builtins(value: object) -> Any:
    """Exactly what reading the JSON would give."""
    return msgspec.json.decode(msgspec.json.encode(value))


def load_record(given: object, name: str, result_type: Callable[[str], type]) -> Record[Any]:
    """From a path, a record or its dictionary. `result_type` gives a command's type of result."""
    if isinstance(given, Record | Mapping):
        return _from_json(msgspec.json.encode(given), name, result_type)
    if not isinstance(given, str | os.PathLike):
        raise InputError(
            f"{name} must be the path of a JSON report, or a Report, not {type(given).__name__}."
        )
    try:
        # Windows tools add a byte-order mark when they save or redirect text.
        text = Path(given).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the report {given}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{given} is not UTF-8 text. Save reports with -o FILE.json.") from error
    return _from_json(text, os.fspath(given), result_type)


def _from_json(text: str | bytes, name: str, result_type: Callable[[str], type]) -> Record[Any]:
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.schema > SCHEMA_VERSION:
            raise InputError(
                f"{name} has report schema {header.schema} (from shiftaudit {header.version}), "
                f"and this version reads up to schema {SCHEMA_VERSION}. Upgrade shiftaudit."
            )
        record_type = Record.__class_getitem__(result_type(header.command))  # type: ignore[attr-defined]
        record: Record[Any] = msgspec.json.decode(text, type=record_type)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{name} is damaged, or not a shiftaudit report: {error}. "
            "Make it again with -o FILE.json."
        ) from error
    return record
