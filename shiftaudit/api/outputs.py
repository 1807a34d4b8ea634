"""Checks, before any work is done, that every output can be written and replaces no input."""

from collections.abc import Sequence
from pathlib import Path

from shiftaudit.api.report import check_extension
from shiftaudit.options.base import Options, RowOutputOptions
from shiftaudit.runtime.errors import InputError


def check_outputs(options: Options) -> None:
    for name in options.output:
        check_extension(name)
    if isinstance(options, RowOutputOptions) and options.write_rows:
        from shiftaudit.tables.writing import check_rows_path

        check_rows_path(options.write_rows)
    check_targets(list(options.files("output")), list(options.files("input")))


def check_targets(outputs: Sequence[tuple[str, Path]], inputs: Sequence[tuple[str, Path]]) -> None:
    """Each path comes with the flag that named it."""
    written: dict[Path, str] = {}
    for flag, path in outputs:
        target = path.resolve()
        if target.is_dir():
            raise InputError(f"{flag} {path} is a folder. Name a file.")
        if written.setdefault(target, flag) != flag:
            raise InputError(f"{flag} and {written[target]} would both write {path}.")
        for role, source in inputs:
            if _would_replace(target, source):
                raise InputError(
                    f"{flag} {path} would overwrite an input ({role}). Write to another file."
                )


def _would_replace(target: Path, source: Path) -> bool:
    if source.is_dir():
        # A new Parquet file inside a folder of parts would become part of the table.
        return target.suffix == ".parquet" and target.is_relative_to(source.resolve())
    if target.exists() and source.exists():
        return target.samefile(source)
    return target == source.resolve()
