"""Parquet, a few row groups at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from shiftaudit.tables.readers.base import PART_ROWS, Block, Pending, Reader, decoding, locate_row
from shiftaudit.tables.readers.memory import dictionaries_in, flattened

#: A row group up to this size is one part. It is the size that pyarrow writes.
_WHOLE_GROUP_ROWS = 2**20


class _Footer:
    """A footer can take tens of MB, so it lasts only as long as the parts of its file."""

    def __init__(self, path: Path) -> None:
        with pa.OSFile(str(path)) as stream:
            self.parsed = parquet.read_metadata(stream)

    def __getstate__(self) -> dict[str, object]:
        """A worker reads it for itself, which is quicker than sending it."""
        return {"parsed": None}


class ParquetReader(Reader):
    decimal_mark = "."

    def __init__(self, name: str, path: Path) -> None:
        self._path, self.identity = path, (name, path)
        with decoding(name, "Parquet"):
            # Not `footer.schema`, whose cycle would keep the footer in memory.
            schema = parquet.ParquetSchema(_Footer(path).parsed)
            fields = [leaf for field in schema.to_arrow_schema() for leaf in _leaves(field)]
            self._paths = [field.name for field in fields]
            self._dictionaries = _texts(schema)
        super().__init__(name, self._paths)
        self.categorical = dictionaries_in(fields)

    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        with decoding(self.name, "Parquet"):
            footer, start = _Footer(self._path), 0
            sizes = [
                footer.parsed.row_group(n).num_rows for n in range(footer.parsed.num_row_groups)
            ]
        for groups in _runs(sizes):
            rows = sum(sizes[group] for group in groups)
            if rows <= _WHOLE_GROUP_ROWS:
                yield Pending(partial(self._load, footer, groups, indices, start), rows / PART_ROWS)
            else:
                yield from self._batches(footer, groups, indices, start)
            start += rows

    def _load(
        self, footer: _Footer, groups: list[int], indices: Sequence[int], start: int
    ) -> Block:
        with self._opened(footer) as file:
            table = file.read_row_groups(
                groups, self._wanted(indices), use_threads=len(indices) > 16
            )
            return self._block(table, indices, start)

    def _batches(
        self, footer: _Footer, groups: list[int], indices: Sequence[int], start: int
    ) -> Iterator[Pending]:
        """A huge row group can only be decoded from its start, so that happens here."""
        with self._opened(footer) as file:
            for batch in file.iter_batches(PART_ROWS, groups, self._wanted(indices)):
                block = self._block(pa.Table.from_batches([batch]), indices, start)
                yield Pending(partial(Block, block.columns, block.rows, block.locate), 1)
                start += block.rows

    @contextmanager
    def _opened(self, footer: _Footer) -> Iterator[parquet.ParquetFile]:
        with decoding(self.name, "Parquet"), pa.OSFile(str(self._path)) as stream:
            yield parquet.ParquetFile(
                stream,
                metadata=footer.parsed,
                read_dictionary=self._dictionaries,
                buffer_size=2**20,
                pre_buffer=False,
                page_checksum_verification=True,
            )

    def _wanted(self, indices: Sequence[int]) -> list[str]:
        return list(dict.fromkeys(self._paths[index] for index in indices))

    def _block(self, table: pa.Table, indices: Sequence[int], start: int) -> Block:
        table = flattened(table)
        table.validate(full=True)
        by_path: dict[str, list[pa.ChunkedArray]] = {}
        for path, column in zip(table.column_names, table.columns, strict=True):
            by_path.setdefault(path, []).append(column)
        if not by_path.keys() >= set(self._wanted(indices)):
            raise ValueError("its schema names a column that it lacks")
        columns = [by_path[self._paths[index]].pop(0) for index in indices]
        return Block(columns, table.num_rows, partial(locate_row, self.name, start))


def _leaves(field: pa.Field) -> list[pa.Field]:
    if not pa.types.is_struct(field.type):
        return [field]
    return [leaf for child in field.flatten() for leaf in _leaves(child)]


def _runs(sizes: list[int]) -> Iterator[list[int]]:
    """Row groups in runs of about a part."""
    run: list[int] = []
    rows = 0
    for group, size in enumerate(sizes):
        if run and (rows >= PART_ROWS or rows + size > _WHOLE_GROUP_ROWS):
            yield run
            run, rows = [], 0
        run.append(group)
        rows += size
    if rows:
        yield run


def _texts(schema: parquet.ParquetSchema) -> list[int]:
    """The columns of text. Parquet mostly stores them as codes, which is how they are wanted."""
    columns = enumerate(map(schema.column, range(len(schema))))
    return [i for i, c in columns if c.physical_type == "BYTE_ARRAY" and not c.max_repetition_level]
