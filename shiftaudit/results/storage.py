"""Reports as JSON text, and back."""

from collections.abc import Callable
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


def read_record(path: str | Path, result_type: Callable[[str], type]) -> Record[Any]:
    """`result_type` gives the type of a command's result."""
    try:
        # Windows tools add a byte-order mark when they save or redirect text.
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read the report {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save reports with -o FILE.json.") from error
    return from_json(text, str(path), result_type)


def from_json(text: str | bytes, name: str, result_type: Callable[[str], type]) -> Record[Any]:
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
