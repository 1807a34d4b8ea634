"""JSON Lines: one object to a line, with nested fields under dotted names."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from pyarrow import json as arrow_json

from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.limits import MAX_ROW_BYTES
from shiftaudit.tables.readers.base import PART_ROWS, Block, Pending, Reader, check_width, decoding
from shiftaudit.tables.readers.memory import flattened
from shiftaudit.tables.readers.streams import TextFile

_CHUNK_BYTES = 2**22


class JsonLinesReader(Reader):
    """Decodes the whole file at once, since its last line may bring a new field."""

    decimal_mark = "."

    def __init__(self, file: TextFile) -> None:
        self._file = file
        self._tables = [(line, self._parse(chunk, line)) for line, chunk in _chunks(file)]
        names = (name for _, table in self._tables for name in table.column_names)
        self._fields = list(dict.fromkeys(names))
        super().__init__(file.name, self._fields)

    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        for line, table in self._tables:
            own = dict(zip(table.column_names, table.columns, strict=True))
            absent = pa.chunked_array([pa.nulls(table.num_rows)])
            columns = [own.get(self._fields[index], absent) for index in indices]
            load = partial(Block, columns, table.num_rows, partial(_locate, self._file, line))
            yield Pending(load, table.num_rows / PART_ROWS)

    def _parse(self, chunk: bytes, line: int) -> pa.Table:
        text, name = self._file.text_of(chunk, line), self._file.name
        try:
            table = _typed(chunk)
        except pa.ArrowException:
            rows = [_row(name, line + above, row) for above, row in _lines(text)]
            with decoding(name, "JSON Lines"):
                table = _typed("\n".join(map(json.dumps, rows)).encode())
        check_width(name, table.num_columns)
        return table


def _typed(chunk: bytes) -> pa.Table:
    def read(schema: pa.Schema | None) -> pa.Table:
        options = arrow_json.ReadOptions(use_threads=False, block_size=len(chunk) + 1)
        fixed = arrow_json.ParseOptions(explicit_schema=schema)
        return arrow_json.read_json(pa.BufferReader(chunk), options, fixed)

    table = read(None)
    # Arrow takes text that looks like a date for a time, which would change how it is spelt.
    schema = pa.schema([_without_times(field) for field in table.schema])
    return flattened(table if schema == table.schema else read(schema))


def _without_times(field: pa.Field) -> pa.Field:
    if pa.types.is_struct(field.type):
        return field.with_type(pa.struct([_without_times(child) for child in field.type]))
    return field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field


def _row(name: str, line: int, text: str) -> dict[str, str | None]:
    """A line's fields as text, for a file where one changes its type."""
    try:
        row = json.loads(text)
        if isinstance(row, dict):
            return dict(_fields(row))
        problem = "it is not an object"
    except (ValueError, RecursionError) as error:
        problem = getattr(error, "msg", "it is too large").lower()
    raise InputError(
        f"{name}, line {line}: this is not JSON Lines ({problem}). "
        "Each line must be one whole {...}; if this is the last, the file may be cut short."
    )


def _fields(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif value is None or value != value:
            yield prefix + key, None
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value)


def _chunks(file: TextFile) -> Iterator[tuple[int, bytes]]:
    """Whole lines, with the number of the first."""
    line, rest = 1, b""
    for piece in file.chunks(_CHUNK_BYTES):
        chunk, end, rest = (rest + piece).rpartition(b"\n")
        if chunk.strip():
            yield line, chunk
        line += chunk.count(b"\n") + len(end)
        if len(rest) > MAX_ROW_BYTES:
            raise file.overlong(line)
    if rest.strip():
        yield line, rest


def _lines(text: str) -> list[tuple[int, str]]:
    return [(above, row) for above, row in enumerate(text.split("\n")) if row.strip()]


def _locate(file: TextFile, line: int, row: int) -> str:
    lines = _lines(next(chunk for first, chunk in _chunks(file) if first == line).decode())
    return f"{file.name}, line {line + lines[min(row, len(lines) - 1)][0]}"
