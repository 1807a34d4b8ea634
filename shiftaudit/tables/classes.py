"""Which spellings of a label mean the same class, and which score column belongs to it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from shiftaudit.tables.categories import natural_order, spell

#: (negative, positive) labels that need no `--positive`. True and false count as 1 and 0.
PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("fail", "pass"))
_PAIRED = {name for pair in PAIRS for name in pair}


def as_number(text: str) -> float | None:
    """The finite number that a spelt value stands for."""
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


class Classes:
    """The classes that some columns' texts stand for. Each has an identity and a shown name."""

    def __init__(self, *columns: Collection[str]) -> None:
        texts = sorted({text for column in columns for text in column})
        self._spelt = dict(zip(texts, map(str, spell(texts)), strict=True))
        # `A` and `a` are one class spelt two ways, unless one column tells them apart.
        self._exact = {
            loose
            for column in columns
            for loose, spellings in Counter(map(loosely, {self._spelt[t] for t in column})).items()
            if spellings > 1 and loose not in _PAIRED
        }
        self.names: dict[str, str] = {}
        for column in columns:
            for text in sorted(column):
                self.names.setdefault(self.identity(text), self._spelt[text])

    def identity(self, text: str) -> str:
        spelt = self._spelt.get(text, text.strip())
        loose = loosely(spelt)
        return spelt if loose in self._exact else loose

    def identities(self, texts: Iterable[str]) -> set[str]:
        return set(map(self.identity, texts))

    def shown(self, identities: Iterable[str]) -> list[str]:
        return [self.names.get(identity, identity) for identity in self.ordered(identities)]

    def ordered(self, identities: Iterable[str]) -> list[str]:
        listed = sorted(identities)
        names = [self.names.get(identity, identity) for identity in listed]
        return [listed[index] for index in natural_order(names)]

    def of_columns(self, columns: Sequence[str], needed: Collection[str]) -> list[str] | None:
        """The class of each column, as in `p_cat, p_dog`, if that names all the `needed` ones."""
        prefix = _shared_start(columns)
        suffix = _shared_start([column[::-1] for column in columns])
        for start in range(prefix + 1):
            for cut in range(suffix + 1):
                names = [column[start : len(column) - cut] for column in columns]
                found = [self.identity(name) for name in names]
                if set(found) >= set(needed) and len(set(found)) == len(found):
                    self.names = dict(zip(found, names, strict=True)) | self.names
                    return found
        return None


def pair_holding(identities: Collection[str]) -> tuple[str, str] | None:
    """The (negative, positive) pair that all these belong to."""
    return next((pair for pair in PAIRS if identities and set(identities) <= set(pair)), None)


def _shared_start(texts: Sequence[str]) -> int:
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def loosely(name: str) -> str:
    folded = name.casefold()
    number = as_number(folded)
    if number is None or abs(number) >= 2**53:
        return {"true": "1", "false": "0"}.get(folded, folded)
    return str(int(number)) if number.is_integer() else repr(number)
