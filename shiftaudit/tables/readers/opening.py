"""The reader for a file, chosen by its first bytes, since names such as `.data` say nothing."""

import atexit
import os
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.phrases import suggestion
from shiftaudit.tables.names import header_words
from shiftaudit.tables.readers.base import Reader, decoding
from shiftaudit.tables.readers.sharing import keeping, shared
from shiftaudit.tables.readers.streams import TextFile

STDIN = "-"
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"BZh91AY": "bz2"}
_FORMATS = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff" * 4: "Arrow", b"PK\3\4": "xlsx"}
_REFUSED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file",
    b"\x80\x04": "a pickle",
    b"\x80\x05": "a pickle",
    b"\x93NUMPY": "a NumPy array",
    b"\x89HDF": "an HDF5 file",
    b"\xfd7zXZ": "an xz archive",
    b"SQLite f": "a database",
}
#: An array, or a comment above the first line, gets JSON's own complaint rather than CSV's.
_JSON = rb'\s*([#/`].*\s+)?(\[\s*)?\{\s*["}]'
#: The formats that an option applies to, where that is not all of them.
_APPLIES = {"names": {"text", "xlsx"}, "encoding": {"text"}, "sheet": {"xlsx"}}


def file_reader(given: str, options: ReadOptions) -> Reader:
    name = "stdin" if given == STDIN else given
    path, start = _first_bytes(given)
    form = _starting(start, _FORMATS) or ("Parquet" if path.suffix == ".parquet" else "text")
    if not start:
        raise InputError(f"{name} is empty. Check the step that writes it.")
    if refused := _starting(start, _REFUSED):
        raise InputError(f"{name} is {refused}. Save the table as CSV, Parquet or .xlsx.")
    if form == "Parquet":
        from shiftaudit.tables.readers.parquet import ParquetReader

        return keeping(shared(name, partial(ParquetReader, name, path)), Workers(options.jobs))
    if form == "Arrow":
        return shared(name, partial(_arrow_reader, name, path, is_stream=start[0] == 0xFF))
    wanted, names = header_words(options), options.column_names
    if form == "xlsx":
        from shiftaudit.tables.readers.workbook import SheetReader

        return keeping(SheetReader(name, path, options.sheet, wanted, names), Workers(options.jobs))
    file = TextFile(name, path, _starting(start, _COMPRESSIONS), options.encoding)
    if re.match(_JSON, next(file.chunks(2**12))):
        from shiftaudit.tables.readers.jsonl import JsonLinesReader

        if names and len(options.data) == 1:
            raise InputError(
                f"{name} is JSON Lines, which names its own fields. Leave out --names."
            )
        return shared(file, partial(JsonLinesReader, file))
    from shiftaudit.tables.readers.delimited import DelimitedReader

    return keeping(DelimitedReader(file, wanted, names), Workers(options.jobs))


def check_options_apply(paths: Sequence[str], options: ReadOptions) -> None:
    """Refuse an option that none of a run's files has a use for."""
    for option, formats in _APPLIES.items():
        files = (path for path in paths if path == STDIN or os.path.exists(path))  # noqa: PTH110
        starts = (_first_bytes(path)[1] for path in files if not Path(path).is_dir())
        if getattr(options, option) and not any(
            (_starting(start, _FORMATS) or "text") in formats for start in starts
        ):
            kinds = " and ".join(sorted(formats))
            raise InputError(f"--{option} is for {kinds} files, and none is read. Leave it out.")


def _starting(start: bytes, by_magic: Mapping[bytes, str]) -> str | None:
    return next((found for magic, found in by_magic.items() if start.startswith(magic)), None)


def _first_bytes(given: str) -> tuple[Path, bytes]:
    try:
        path = _on_disk(given)
        with path.open("rb") as stream:
            return path, stream.read(8)
    except OSError as error:
        raise _unreadable(given, error) from None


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
    path = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111 (a name may start with ~)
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
    hint = suggestion(given, nearby)
    if given.isidentifier() and not hint:
        hint = " If it is a second value for an option, repeat the option, as in --by a --by b."
    return InputError(f"There is no file {given}.{hint}")
