"""Finding the table when none is named, and the words that its header should hold."""

from pathlib import Path

from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.errors import InputError, listing
from shiftaudit.tables.stack import Names, fold, open_members
from shiftaudit.tables.where import parse_rules

_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".xlsx", ".jsonl", ".ndjson", ".arrow", ".feather"}
_USUAL = ("y_true", "label", "target", "y", "y_pred", "pred", "prediction", "y_score", "score")


def header_words(options: ReadOptions) -> set[str]:
    """Every name that might be a wanted column, case-folded."""
    named = _named(options)
    pieces = [piece for text in named for piece in text.split(",")]
    return {fold(name) for name in (*named, *pieces, *_USUAL)}


def find_table(options: ReadOptions) -> Path:
    """The one table in the current folder that has the named columns."""
    outputs = {Path(path).resolve() for path in _outputs(options)}
    tables = [
        path
        for path in sorted(Path().iterdir())
        if Path(path.name.lower().removesuffix(".gz")).suffix in _SUFFIXES
        and not path.name.startswith((".", "~$"))
        and path.resolve() not in outputs
    ]
    named = [name for name in _named(options) if name != options.file_column]
    fitting = [path for path in tables if _has_columns(path, named, options)]
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        problem = f"several here would fit: {listing(map(str, fitting))}"
    elif tables:
        problem = f"none of {listing(map(str, tables))} has {listing(named) or 'a readable header'}"
    else:
        problem = "there is none in this folder"
    raise InputError(f"No table was named, and {problem}. Give its path after the command.")


def _named(options: ReadOptions) -> list[str]:
    return options.named_columns + [rule.column for rule in parse_rules(options.where)]


def _outputs(options: ReadOptions) -> list[str]:
    declared = options.declared().items()
    given = [getattr(options, name) for name, option in declared if option.file == "output"]
    return [
        path for paths in given if paths for path in ([paths] if isinstance(paths, str) else paths)
    ]


def _has_columns(path: Path, named: list[str], options: ReadOptions) -> bool:
    try:
        names: Names = open_members([path], options, header_words(options))[0].names
    except InputError:
        return False
    return all(names.alike(text) or all(map(names.alike, text.split(","))) for text in named)
