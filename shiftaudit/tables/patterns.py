"""Columns that an option names by a list or a pattern."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.source import Source


def expand_columns(
    source: Source, given: Sequence[str], flag: str, patterns: bool = True
) -> list[str]:
    """The columns in texts such as `a,b` and `sensor_*`."""
    columns: list[str] = []
    for text in given:
        if "*" not in text or source.find(text):
            columns += source.resolve_list(text, flag)
            continue
        for part in (part.strip() for part in text.split(",")):
            if "*" not in part or source.find(part):
                columns.append(source.resolve(part, flag))
            elif patterns:
                pattern = part.replace("[", "[[]")
                matches = [name for name in source.names if fnmatchcase(name, pattern)]
                if not matches:
                    raise InputError(
                        f"{flag} {part!r} matches no column of {source.name}. "
                        f"It has {listing(source.names)}."
                    )
                columns += matches
    return list(dict.fromkeys(columns))
