"""The report as it is stored: the same envelope round every command's result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import msgspec

SCHEMA_VERSION = 1

Result = TypeVar("Result")


class Input(msgspec.Struct, frozen=True, kw_only=True):
    """A table that was read."""

    name: str
    rows: int
    #: `data`, `reference`, `current` and so on.
    role: str = "data"
    #: How many of its rows were not scored, by reason.
    left_out: dict[str, int] = {}


class Gate(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    passed: bool
    reason: str


class Record(msgspec.Struct, Generic[Result], frozen=True, kw_only=True):
    schema: int
    command: str
    version: str
    inputs: list[Input]
    #: The options in force, with what was inferred filled in.
    settings: dict[str, Any]
    result: Result
    gates: list[Gate]
    passed: bool
    notes: list[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings(Generic[Result]):
    """What an audit hands back, before any gate has judged it."""

    result: Result
    inputs: Sequence[Input]
    #: Settings that the audit worked out, under their option names.
    inferred: Mapping[str, Any] = field(default_factory=dict)
    notes: Sequence[str] = ()
    #: Makes the Arrow table that `--write-rows` writes.
    rows: Callable[[], Any] | None = None
