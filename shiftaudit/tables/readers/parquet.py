"""Parquet, a few row groups at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from shiftaudit.tables.readers.base import PART_ROWS, Block, Pending, Reader, decoding, locate_row
from shiftaudit.tables.readers.memory import dictionaries_in, flattened

#: A row group up to this size is one part. It is the size that pyarrow writes.
_WHOLE_GROUP_ROWS = 2**20


class ParquetReader(Reader):
    decimal_mark = "."

    def __init__(self, name: str, path: Path) -> None:
        self._path, self.identity = path, (name, path)
        with decoding(name, "Parquet"), pa.OSFile(str(path)) as stream:
            file = parquet.ParquetFile(stream)
            self._footer = file.metadata
            fields = [leaf for field in file.schema_arrow for leaf in _leaves(field)]
            self._paths = [field.name for field in fields]
            self._dictionaries = _texts(self._footer)
        super().__init__(name, self._paths)
        self.categorical = dictionaries_in(fields)

    def __getstate__(self) -> dict[str, Any]:
        """A worker reads the footer for itself, which is quicker than sending it."""
        return vars(self) | {"_footer": None}

    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        with decoding(self.name, "Parquet"):
            footer = self._footer or parquet.read_metadata(self._path)
            sizes = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
        start = 0
        for groups in _runs(sizes):
            rows = sum(sizes[group] for group in groups)
            if rows <= _WHOLE_GROUP_ROWS:
                yield Pending(partial(self._load, groups, indices, start), rows / PART_ROWS)
            else:
                yield from self._batches(groups, indices, start)
            start += rows

    def _load(self, groups: list[int], indices: Sequence[int], start: int) -> Block:
        with decoding(self.name, "Parquet"), pa.OSFile(str(self._path)) as stream:
            table = self._open(stream).read_row_groups(
                groups, self._wanted(indices), use_threads=len(indices) > 16
            )
            return self._block(table, indices, start)

    def _batches(self, groups: list[int], indices: Sequence[int], start: int) -> Iterator[Pending]:
        """A huge row group can only be decoded from its start, so that happens here."""
        with decoding(self.name, "Parquet"), pa.OSFile(str(self._path)) as stream:
            for batch in self._open(stream).iter_batches(PART_ROWS, groups, self._wanted(indices)):
                block = self._block(pa.Table.from_batches([batch]), indices, start)
                yield Pending(partial(Block, block.columns, block.rows, block.locate), 1)
                start += block.rows

    def _open(self, stream: pa.NativeFile) -> parquet.ParquetFile:
        return parquet.ParquetFile(
            stream,
            metadata=self._footer,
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


def _texts(footer: parquet.FileMetaData) -> list[int]:
    """The columns of text. Parquet mostly stores them as codes, which is how they are wanted."""
    columns = enumerate(map(footer.schema.column, range(footer.num_columns)))
    return [i for i, c in columns if c.physical_type == "BYTE_ARRAY" and not c.max_repetition_level]
