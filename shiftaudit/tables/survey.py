"""What the label and prediction columns hold, in a form that adds across chunks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.combinations import Combinations
from shiftaudit.tables.categories import spell
from shiftaudit.tables.classes import as_number
from shiftaudit.tables.numerals import MISSING_NUMBER, marks_of
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.table import Table

MOST_CLASSES = 50_000
#: How far a row's class probabilities may be from adding up to 1, as after rounding.
_SUM_TOLERANCE = 0.05
_GLANCE = 256
is_missing_mark = re.compile(MISSING_NUMBER).fullmatch


@dataclass(frozen=True, slots=True)
class Seen:
    """A column's distinct texts, or `None` if they are fractions or too many to be classes."""

    texts: frozenset[str] | None = frozenset()
    #: The first sign that the column does not hold probabilities.
    improbable: str | None = None
    #: Where the first text that is no number stands, and what it is.
    word: str | None = None

    def __or__(self, later: Self) -> "Seen":
        texts = None if self.texts is None or later.texts is None else self.texts | later.texts
        if texts is not None and len(texts) > MOST_CLASSES:
            texts = None
        return Seen(texts, self.improbable or later.improbable, self.word or later.word)


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    label: Seen = Seen()
    pred: Seen = Seen()
    value: Seen = Seen()
    score: Seen = Seen()
    #: The length of a list column of scores; 0 for plain columns.
    score_width: int = 0
    score_is_text: bool = False
    #: For stacked files, the labels that each holds.
    labels_by_file: Mapping[str, frozenset[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, roles: Roles, options: ScoreOptions) -> Self:
        """Passes over any role whose column this table lacks."""

        def see(column: str | None, as_classes: bool) -> Seen:
            if column is None or column not in table.names:
                return Seen()
            return _see(table, column, as_classes)

        as_classes = options.task in ("binary", "multiclass") or bool(options.positive)
        columns = [column for column in roles.score if column in table.names]
        is_text = roles.score_is_spare and any(
            table.kind(column) not in ("number", "list") for column in columns
        )
        score, width = Seen(), 0
        if columns and not is_text:
            scores = read_scores(table, columns)
            score = Seen(improbable=_improbable(table, columns, scores))
            width = scores.shape[1] if len(columns) == 1 and scores.ndim == 2 else 0
        label = Seen(None) if options.task == "regression" else see(roles.label, as_classes)
        stacked_label = roles.label if roles.stacked and label.texts else None
        return cls(
            label=label,
            labels_by_file=_by_file(table, stacked_label) if stacked_label else {},
            pred=Seen(None)
            if options.task == "regression"
            else see(roles.pred, options.task == "multiclass"),
            value=see(roles.value, False),
            score=score,
            score_width=width,
            score_is_text=is_text,
        )

    def __or__(self, later: Self) -> "Survey":
        return Survey(
            label=self.label | later.label,
            pred=self.pred | later.pred,
            value=self.value | later.value,
            score=self.score | later.score,
            score_width=self.score_width or later.score_width,
            score_is_text=self.score_is_text or later.score_is_text,
            labels_by_file={
                file: texts | self.labels_by_file.get(file, frozenset())
                for file, texts in {**self.labels_by_file, **later.labels_by_file}.items()
            },
        )


def read_scores(table: Table, columns: Sequence[str]) -> Floats:
    """One score for each row, or one for each row and class."""
    if len(columns) > 1:
        return np.stack([table.numbers(column) for column in columns]).T
    if table.kind(columns[0]) != "list":
        return table.numbers(columns[0])
    scores = table.matrix(columns[0])
    return scores[:, 0] if scores.shape[1] == 1 else scores


def _see(table: Table, column: str, as_classes: bool) -> Seen:
    # Listing the distinct values of a million fractions is slow, and a glance usually settles it.
    glance = table.take(np.arange(min(table.rows, _GLANCE)))
    for rows in (table,) if as_classes else (glance, table):
        codes, distinct = rows.encode(column)
        texts = [] if len(distinct) > MOST_CLASSES else list(filter(None, distinct.to_pylist()))
        names = list(map(str, spell(texts)))
        numbers = list(map(as_number, names))
        fractional = any(number is not None and not number.is_integer() for number in numbers)
        # 1,500 is an amount whichever way the rest of the column says to read it.
        fractional |= any("," in name and marks_of(name) for name in names)
        if len(distinct) > MOST_CLASSES or (fractional and not as_classes):
            if as_classes:
                return Seen(None)
            return Seen(None, _improbable(table, [column], table.numbers(column)))
    outside = [number for number in numbers if number is not None and not 0 <= number <= 1]
    improbable = f"{column!r} holds {outside[0]:g}" if outside else None
    words = {t for t, n in zip(texts, numbers, strict=True) if n is None and not is_missing_mark(t)}
    word = None
    if words:
        entries = distinct.to_pylist()
        row = int(np.array([entry in words for entry in entries]).take(codes).argmax())
        word = f"{table.locate(row)}: {column!r} holds {entries[codes[row]]!r}"
    return Seen(frozenset(texts), improbable, word)


def _by_file(table: Table, column: str) -> dict[str, frozenset[str]]:
    files, (codes, distinct) = table.files(), table.encode(column)
    texts, found = distinct.to_pylist(), dict[str, set[str]]()
    for file, code in zip(*Combinations([files.codes, codes]).keys, strict=True):
        if texts[code] is not None:
            found.setdefault(str(files.values[file]), set()).add(texts[code])
    return {file: frozenset(labels) for file, labels in found.items()}


def _improbable(table: Table, columns: Sequence[str], scores: Floats) -> str | None:
    if not scores.size:
        return None
    if not (scores.min() >= 0 and scores.max() <= 1):
        outside = np.argwhere(np.isfinite(scores) & ((scores < 0) | (scores > 1)))
        if len(outside):
            place = tuple(outside[0])
            column = columns[place[-1] if len(columns) > 1 else 0]
            return f"{column!r} holds {scores[place]:g} ({table.locate(int(place[0]))})"
    if scores.ndim == 2:
        with np.errstate(invalid="ignore"):
            totals = scores.sum(axis=1)
        off = np.flatnonzero(np.isfinite(totals) & (np.abs(totals - 1) > _SUM_TOLERANCE))
        if len(off):
            return f"the scores add up to {totals[off[0]]:g} ({table.locate(int(off[0]))})"
    return None
