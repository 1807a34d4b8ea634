"""The reader for a file, chosen by its first bytes, since names such as `.data` say nothing."""

import atexit
import shutil
import sys
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.errors import InputError, suggestion
from shiftaudit.tables.readers.base import Reader, decoding
from shiftaudit.tables.readers.streams import TextFile

STDIN = "-"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh91AY": "bz2"}


def file_reader(given: str, options: ReadOptions, wanted: Collection[str]) -> Reader:
    name = "stdin" if given == STDIN else given
    try:
        path = _on_disk(given)
        with path.open("rb") as stream:
            start = stream.read(8)
    except OSError as error:
        raise _unreadable(given, error) from None
    if start.startswith(b"PAR1") or (start and path.suffix == ".parquet"):
        from shiftaudit.tables.readers.parquet import ParquetReader

        return ParquetReader(name, path)
    if start.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return _arrow_reader(name, path, is_stream=start[0] == 0xFF)
    compression = next((c for magic, c in _COMPRESSIONS.items() if start.startswith(magic)), None)
    file = TextFile(name, path, compression, options.encoding)
    from shiftaudit.tables.readers.delimited import DelimitedReader

    return DelimitedReader(file, wanted, options.column_names)


def _arrow_reader(name: str, path: Path, is_stream: bool) -> Reader:
    from shiftaudit.tables.readers.memory import ArrowReader

    with decoding(name, "Arrow"), pa.OSFile(str(path)) as stream:
        table = (pa.ipc.open_stream if is_stream else pa.ipc.open_file)(stream).read_all()
        table.validate(full=True)
        return ArrowReader(name, table)


def _on_disk(given: str) -> Path:
    """A pipe is copied to a temporary file, since a table may have to be read twice."""
    if given == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("The table is given as -, but nothing is piped in. Name a file.")
        return _copy_of(sys.stdin.buffer)
    path = Path(given).expanduser().absolute()
    return _copy_of(path) if path.is_fifo() else path


@cache
def _copy_of(pipe: BinaryIO | Path) -> Path:
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile(prefix="shiftaudit-", delete=False) as copy:
        atexit.register(Path(copy.name).unlink, missing_ok=True)
        if isinstance(pipe, Path):
            with pipe.open("rb") as stream:
                shutil.copyfileobj(stream, copy)
        else:
            shutil.copyfileobj(pipe, copy)
    return Path(copy.name)


def _unreadable(given: str, error: OSError) -> InputError:
    if not isinstance(error, FileNotFoundError):
        return InputError(f"Cannot read {given}: {error.strerror}.")
    if "://" in given:
        return InputError(f"{given} is not a file on this machine. Download it first.")
    nearby = [str(path) for path in Path(given).parent.glob("*")]
    return InputError(f"There is no file {given}.{suggestion(given, nearby)}")
