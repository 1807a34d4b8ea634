"""The files of one table, and the columns that their paths add."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables import cells
from shiftaudit.tables.arrays import from_numpy, text_array
from shiftaudit.tables.categories import natural_order
from shiftaudit.tables.marks import Marks
from shiftaudit.tables.names import Names
from shiftaudit.tables.readers.base import Block, Pending, Reader
from shiftaudit.tables.readers.memory import memory_reader
from shiftaudit.tables.readers.opening import file_reader


@dataclass(frozen=True)
class Member:
    """One file, or one table in memory."""

    reader: Reader
    #: Columns with one value for the whole file.
    constants: Mapping[str, str | None]

    @cached_property
    def names(self) -> Names:
        return Names([*self.reader.header, *self.constants])

    def blocks(self, columns: Sequence[str], marks: Marks) -> Iterator[Pending]:
        """Plain columns, under the names that the whole stack knows them by."""
        own = {column: self.names.find(column) or column for column in columns}
        indices = sorted({index for name in own.values() for index in self._indices.get(name, ())})
        for pending in self.reader.blocks(indices):
            yield Pending(partial(self._load, pending, indices, own, marks), pending.share)

    @property
    def categorical(self) -> dict[str, pa.DataType]:
        return {self.reader.header[i]: kind for i, kind in self.reader.categorical.items()}

    @cached_property
    def _indices(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for index, name in enumerate(self.reader.header):
            indices.setdefault(name, []).append(index)
        return indices

    def _load(
        self, pending: Pending, indices: list[int], own: dict[str, str], marks: Marks
    ) -> Block:
        block = pending.load()
        read = dict(zip(indices, block.columns, strict=True))
        columns = []
        for column, name in own.items():
            first, *copies = [
                self._plain(name, read[index]) for index in self._indices.get(name, ())
            ] or [_constant(self.constants[name], block.rows)]
            for copy in copies:
                _check_same(name, first, copy, block)
            columns.append(marks.applied(column, first, self.reader.decimal_mark or "."))
        return Block(columns, block.rows, block.locate)

    def _plain(self, name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
        try:
            return cells.plain(column)
        except pa.ArrowException:
            raise InputError(
                f"{self.reader.name}: column {name!r} holds {column.type}, which cannot be read "
                "as numbers or text. Leave it out, or save it as one of those."
            ) from None


def open_members(data: Sequence[object], options: ReadOptions) -> list[Member]:
    readers: list[Reader] = []
    constants: list[dict[str, str | None]] = []
    #: What each member goes by in --file-column.
    homes: list[Path] = []
    for number, given in enumerate(data, 1):
        if not isinstance(given, str | os.PathLike):
            readers.append(
                memory_reader("the table" if len(data) == 1 else f"table {number}", given)
            )
            constants.append({})
            homes.append(Path(str(number)))
        elif os.path.isdir(given):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
            for path in _parts_in(Path(given)):
                readers.append(file_reader(str(path), options))
                constants.append(_partition(path.relative_to(given)))
                homes.append(path if len(data) == 1 else Path(given))
        else:
            readers.append(file_reader(os.fspath(given), options))
            constants.append({})
            homes.append(Path(readers[-1].name))
    files = Counter(Path(r.name).resolve() for r in readers)
    if twice := [path.name for path, count in files.items() if count > 1]:
        raise InputError(f"{twice[0]} is given twice, which would count its rows twice.")
    if column := options.file_column:
        for reader, own, value in zip(readers, constants, _short_names(homes), strict=True):
            if Names([*reader.header, *own]).alike(column):
                raise InputError(
                    f"--file-column: {reader.name} already has a column {column!r}. "
                    "Pick another name."
                )
            own[column.strip()] = value
    return [Member(reader, own) for reader, own in zip(readers, constants, strict=True)]


def _short_names(paths: list[Path]) -> list[str]:
    """Each file's name without its extension, or as much of its path as tells it apart."""
    whole = [path.absolute() for path in paths]
    stems = [Path(path.name.removesuffix(".gz")).stem for path in whole]
    for names in (stems, [path.parent.name for path in whole], [path.name for path in whole]):
        if len(set(names)) == len(set(whole)):
            return names
    return [path.as_posix() for path in paths]


def _parts_in(folder: Path) -> list[Path]:
    """The Parquet files under a folder, without the hidden ones that writers leave there."""
    parts = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".parq", ".pq")
        and not any(piece[0] in "._" for piece in path.relative_to(folder).parts)
        and not path.is_dir()
    ]
    if not parts:
        raise InputError(
            f"The folder {folder} holds no Parquet parts. To stack other files, name each of them."
        )
    return [parts[index] for index in natural_order([str(path) for path in parts])]


def _partition(path: Path) -> dict[str, str | None]:
    """The columns that folders such as `site=north/` stand for."""
    pairs = [unquote(folder).split("=", 1) for folder in path.parts[:-1] if "=" in folder]
    return {name: None if value == "__HIVE_DEFAULT_PARTITION__" else value for name, value in pairs}


def _constant(value: str | None, rows: int) -> pa.ChunkedArray:
    codes = from_numpy(np.zeros(rows, np.int32), np.full(rows, value is None))
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, text_array([value or ""]))])


def _check_same(name: str, first: pa.ChunkedArray, copy: pa.ChunkedArray, block: Block) -> None:
    if first.equals(copy):
        return
    row = 0
    if not (cells.is_list(first.type) or cells.is_list(copy.type)):
        codes, _ = cells.encode(cells.joined([first, copy]))
        differ = codes[: block.rows] != codes[block.rows :]
        if not differ.any():
            return
        row = int(differ.argmax())
    raise InputError(
        f"{block.locate(row)}: there are two columns named {name!r}, and they differ here. "
        "Rename or remove one."
    )
