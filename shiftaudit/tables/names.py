"""Column names, which the user may type in another letter case."""

from collections.abc import Sequence
from unicodedata import normalize

from shiftaudit.options.reading import ReadOptions
from shiftaudit.tables.usual_names import LABEL_NAMES, PRED_NAMES, SCORE_NAMES
from shiftaudit.tables.where import parse_rules


class Names:
    def __init__(self, names: Sequence[str]) -> None:
        self.all = tuple(dict.fromkeys(names))
        self._alike: dict[str, list[str]] = {}
        for name in self.all:
            self._alike.setdefault(fold(name), []).append(name)

    def alike(self, name: str) -> list[str]:
        return self._alike.get(fold(name), [])

    def find(self, name: str) -> str | None:
        """The column of exactly this name, or else the only one in another letter case."""
        alike = self.alike(name)
        return name.strip() if name.strip() in alike else alike[0] if len(alike) == 1 else None


def fold(name: str) -> str:
    """A name without what the eye passes over: case, spacing, and how an accent is stored."""
    return " ".join(normalize("NFC", name).casefold().split())


def named_in(options: ReadOptions) -> list[str]:
    """The columns that the options expect the file to have, as typed."""
    binned = [pair.partition("=")[0] for pair in getattr(options, "bins", ())]
    ruled = [condition.column for condition in parse_rules(options.where)]
    return [name for name in (*options.named_columns, *binned, *ruled) if "*" not in name]


def header_words(options: ReadOptions) -> frozenset[str]:
    """Every name that might be a wanted column, folded."""
    named = named_in(options)
    pieces = [piece for text in named for piece in text.split(",")]
    return frozenset(map(fold, (*named, *pieces, *LABEL_NAMES, *PRED_NAMES, *SCORE_NAMES)))
