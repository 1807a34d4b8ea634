"""Rows in memory. Cells stay as they were read until a column is asked for in a role."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from typing import TypeVar, cast

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables import cells
from shiftaudit.tables.arrays import from_numpy, pc, text_array, to_numpy
from shiftaudit.tables.categories import Categories, categorise
from shiftaudit.tables.gap_codes import likely_gap_code
from shiftaudit.tables.kinds import Kind, kind_of
from shiftaudit.tables.numbers import decimal_marks, decimal_readings, parse_matrix, parse_numbers
from shiftaudit.tables.origins import BadCell, Origin, Span
from shiftaudit.tables.times import EPOCHS, counted_times, date_orders, parse_times, typed_times

Answer = TypeVar("Answer")


def _once(method: Callable[["Table", str], Answer]) -> Callable[["Table", str], Answer]:
    """Keep a column's answer with its table. Arrays become read-only, as they are now shared."""

    @wraps(method)
    def remembering(table: "Table", column: str) -> Answer:
        key = method.__name__, column
        if key not in table.answers:
            answer = table.answers[key] = method(table, column)
            for array in answer if isinstance(answer, tuple) else [answer]:
                if isinstance(array, np.ndarray):
                    array.flags.writeable = False
        return cast(Answer, table.answers[key])

    return remembering


@dataclass(frozen=True, eq=False)
class Table:
    """Columns go by the names that their source resolved. Arrays are read-only."""

    origin: Origin
    columns: Mapping[str, pa.ChunkedArray]
    spans: Sequence[Span]
    #: Each row's place among the rows of the spans; None while it has them all, in order.
    places: Ints | None = None
    #: Rows that --where removed.
    filtered: int = 0
    answers: dict[tuple[str, str], object] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.origin.name

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.columns)

    @property
    def rows(self) -> int:
        return int(self._starts[-1]) if self.places is None else len(self.places)

    @_once
    def kind(self, column: str) -> Kind:
        """Numbers with a stray word among them are an error, never text."""
        if column in self.origin.textual:
            return "text"
        if column in self.origin.categorical:
            return "category"
        with self._reading(column):
            return kind_of(self.columns[column], partial(self.numbers, column))

    @_once
    def numbers(self, column: str) -> Floats:
        """float64, with NaN for missing."""
        values = self.unremarked_numbers(column)
        if (code := likely_gap_code(values)) is not None:
            self.origin.gap_codes[column] = code
        return values

    def unremarked_numbers(self, column: str) -> Floats:
        """For rows that may yet be filtered out, so that no note speaks of them."""
        values = self.columns[column]
        if cells.is_number(values.type) or pa.types.is_boolean(values.type):
            with np.errstate(invalid="ignore"):
                return to_numpy(values, np.nan).astype(np.float64, copy=False)
        self._refuse_lists(column)
        texts = cells.as_text(values)
        return self._by_file(
            column,
            texts,
            lambda stretch, file: parse_numbers(stretch, partial(self._readings, column, file)),
        )

    @_once
    def matrix(self, column: str) -> Floats:
        """A column of lists, such as class probabilities or an embedding, as rows by width."""
        with self._reading(column):
            return parse_matrix(self.columns[column])

    def times(self, column: str) -> Array:
        """datetime64[us] in UTC, with NaT for missing. `Date,Time` joins two columns."""
        pieces = [column] if column in self.columns else [p.strip() for p in column.split(",")]
        self._refuse_lists(*pieces)
        if self.origin.date_format in EPOCHS and len(pieces) == 1:
            with self._reading(column):
                return counted_times(self.numbers(column), self.origin.date_format)
        first, *rest = (self.columns[piece] for piece in pieces)
        if cells.is_time(first.type) and not rest:
            return typed_times(first)
        texts = cells.trimmed(cells.as_text(first))
        if rest:
            others = [cells.trimmed(cells.as_text(other)) for other in rest]
            texts = pc.binary_join_element_wise(texts, *others, text_array([" "])[0])
        form = None if cells.is_time(first.type) else self.origin.date_format
        return self._by_file(
            column,
            texts,
            lambda stretch, file: parse_times(
                stretch, form, partial(self._orders, pieces[0], file)
            ),
        )

    @_once
    def encode(self, column: str) -> tuple[Ints, pa.StringArray]:
        """int32 codes into the distinct trimmed texts that occur; missing is a null entry."""
        self._refuse_lists(column)
        return cells.encode(self.columns[column])

    def categories(self, column: str) -> Categories:
        codes, texts = self.encode(column)
        return categorise(codes, texts.to_pylist())

    def arrow(self, column: str) -> pa.ChunkedArray:
        """The cells in the type that they were saved in; text is trimmed."""
        values = self.columns[column]
        if not cells.is_text(values.type):
            return values
        texts = cells.trimmed(cells.as_text(values))
        if column not in self.origin.categorical:
            return texts
        # This fails if the values were respelt, or stacked on others.
        with suppress(pa.ArrowException):
            texts = texts.cast(self.origin.categorical[column])
        return texts.dictionary_encode()

    def files(self) -> Categories:
        """The file that each row came from, in the order given."""
        files = np.array([span.file for span in self.spans], np.int32)
        codes = np.repeat(files, [span.rows for span in self.spans])
        codes = codes if self.places is None else codes[self.places]
        return Categories(codes, tuple(self.origin.files))

    def take(self, rows: Ints) -> "Table":
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (np.diff(rows) == 1).all():
            run = slice(int(rows[0]), int(rows[-1]) + 1)
            columns = {name: values[run] for name, values in self.columns.items()}
        else:
            indices = from_numpy(rows)
            columns = {name: values.take(indices) for name, values in self.columns.items()}
        places = rows if self.places is None else self.places[rows]
        return replace(self, columns=columns, places=places)

    def locate(self, row: int) -> str:
        """Where a row is in its file: `preds.csv, line 17`."""
        place = int(row if self.places is None else self.places[row])
        span = int(np.searchsorted(self._starts, place, side="right")) - 1
        return self.spans[span].locate(place - int(self._starts[span]))

    def refuse(self, bad: Bools, problem: str) -> None:
        """Raise for the first of the `bad` rows, if there is one."""
        if bad.any():
            raise InputError(f"{self.locate(int(bad.argmax()))}: {problem}")

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum([0, *(span.rows for span in self.spans)])

    def _by_file(
        self, column: str, texts: pa.ChunkedArray, parse: Callable[[pa.ChunkedArray, int], Array]
    ) -> Array:
        """Stacked files may each write their numbers and dates in their own way."""
        if len({span.file for span in self.spans}) == 1 or not self.rows:
            with self._reading(column):
                return parse(texts, self.spans[0].file)
        files = self.files().codes
        order = np.argsort(files, kind="stable")
        texts, start, pieces = texts.take(from_numpy(order)), 0, []
        for rows in np.split(order, np.flatnonzero(np.diff(files[order])) + 1):
            with self._reading(column, rows):
                pieces.append(parse(texts[start : start + len(rows)], int(files[rows[0]])))
            start += len(rows)
        values = np.empty(self.rows, pieces[0].dtype)
        values[order] = np.concatenate(pieces)
        return values

    def _readings(self, column: str, file: int) -> dict[str, str]:
        shown = self.origin.survey(column, decimal_marks)
        in_other_files = "," if set().union(*shown) == {","} else None
        nearby = self.origin.decimal_marks[file] or in_other_files
        return decimal_readings(shown[file], nearby, self.origin.decimal_given)

    def _orders(self, column: str, file: int) -> set[str]:
        shown = self.origin.survey(column, date_orders)
        return shown[file] or set().union(*shown)

    def _refuse_lists(self, *columns: str) -> None:
        for column in columns:
            if cells.is_list(self.columns[column].type):
                raise InputError(
                    f"{self.name}: column {column!r} holds a list in each row, "
                    "where one value is needed. Use another column."
                )

    @contextmanager
    def _reading(self, column: str, rows: Ints | None = None) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            place = self.locate(bad.row if rows is None else rows[bad.row])
            raise InputError(f"{place}: column {column!r} holds {bad.problem}") from None
