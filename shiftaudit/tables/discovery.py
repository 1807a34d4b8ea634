"""Finding the table when none is named."""

from pathlib import Path

from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.members import open_members
from shiftaudit.tables.names import named_in

_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".jsonl", ".ndjson", ".arrow", ".feather"}


def find_table(options: ReadOptions) -> Path:
    """The one table in the current folder that has the named columns."""
    spoken_for = _other_files(options)
    tables = [
        path
        for path in sorted(Path().iterdir())
        if Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES
        and not path.name.startswith((".", "~$"))
        and path.resolve() not in spoken_for
    ]
    # A lone table is taken as it is, since reading it gives the best account of what is wrong.
    fitting = tables if len(tables) == 1 else [path for path in tables if _fits(path, options)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        problem = f"several here would fit: {listing(map(str, fitting))}"
    elif tables:
        wanted = listing(named_in(options)) or "a header that can be read"
        problem = f"none of {listing(map(str, tables))} has {wanted}"
    else:
        problem = "there is none in this folder"
    raise InputError(f"No table was named, and {problem}. Give its path after the command.")


def _other_files(options: ReadOptions) -> set[Path]:
    """Files that have another part in this run, such as a report that it writes."""
    return {path.resolve() for _, path in (*options.files("input"), *options.files("output"))}


def _fits(path: Path, options: ReadOptions) -> bool:
    try:
        names = open_members([path], options)[0].names
    except InputError:
        return False
    return all(names.alike(n) or all(map(names.alike, n.split(","))) for n in named_in(options))
