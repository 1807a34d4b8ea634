"""Cuts a table into batches, and puts them in order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from shiftaudit.audits.streams.spans import Span
from shiftaudit.options.streams import StreamOptions
from shiftaudit.runtime.arrays import Array, Bools, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted, listing
from shiftaudit.tables.source import Source
from shiftaudit.tables.succession import sorted_labels
from shiftaudit.tables.table import Table


@dataclass(frozen=True, slots=True, kw_only=True)
class Batches:
    labels: list[str]
    #: The table's rows in batch order. Batch `b` is `order[bounds[b]:bounds[b + 1]]`.
    order: Ints
    bounds: Ints
    #: Where there are times: that of each row of `order`, and when each batch begins.
    times: Array | None = None
    starts: Array | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    notes: Sequence[str] = ()

    def rows_of(self, batch: int) -> Ints:
        return self.order[self.bounds[batch] : self.bounds[batch + 1]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Cutter:
    """The user's way of cutting, with its columns as the table spells them."""

    batch: str | None
    time: tuple[str, ...]
    every: Span | None
    size: int | None

    @classmethod
    def of(cls, source: Source, options: StreamOptions) -> "Cutter":
        ways = {
            "--batch": options.batch,
            "--every": options.every,
            "--batch-size": options.batch_size,
        }
        given = [flag for flag, value in ways.items() if value]
        if len(given) != 1:
            problem = f"{' and '.join(given)} do not go together. " if given else ""
            raise InputError(
                f"{problem}Say how to cut the table into batches, in one way: --batch COLUMN, "
                "--time COLUMN --every 1d, or --batch-size ROWS."
            )
        if options.every and not options.time:
            raise InputError("--every needs --time, the column that holds each row's time.")
        if options.batch and options.time:
            raise InputError("--batch already orders the rows. Leave out --time, or use --every.")
        every = Span.parse(options.every, "--every") if options.every else None
        if every and not every.count:
            raise InputError("--every must be longer than 0.")
        return cls(
            batch=source.resolve(options.batch, "--batch") if options.batch else None,
            time=tuple(source.resolve_list(options.time, "--time")) if options.time else (),
            every=every,
            size=options.batch_size,
        )

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.batch,) if self.batch else self.time

    @property
    def roles(self) -> dict[str, str]:
        """Why its columns are no features."""
        return dict.fromkeys(self.columns, "the batch" if self.batch else "the time")

    def cut(self, table: Table) -> Batches:
        batches = self._cut(table)
        if not batches.labels:
            raise InputError(f"{table.name} has no value in {listing(self.columns)} to cut it by.")
        return batches

    def _cut(self, table: Table) -> Batches:
        if self.batch:
            return _by_label(table, self.batch)
        if not self.time:
            return self.by_size(
                Batches(labels=[], order=np.arange(table.rows), bounds=np.zeros(1, int))
            )
        times = self._times(table)
        order, left_out = _sorted_rows(times, ~np.isnan(times), "no time")
        times = times[order]
        if self.every:
            return _by_period(order, times, self.every, left_out)
        bounds = np.zeros(1, int)
        return self.by_size(
            Batches(labels=[], order=order, bounds=bounds, times=times, left_out=left_out)
        )

    def cut_reference(self, table: Table) -> Batches:
        """A reference need not have the columns that cut the stream."""
        if set(self.columns) <= set(table.names):
            return self.cut(table)
        return replace(self, batch=None, time=(), every=None, size=self.size or table.rows).cut(
            table
        )

    def by_size(self, rows: Batches, earlier: int = 0) -> Batches:
        """The same rows cut by size, as if `earlier` rows had come before them."""
        size, count = self.size or 1, len(rows.order)
        numbers = range(earlier // size, (earlier + count - 1) // size + 1) if count else range(0)
        bounds = np.append(np.maximum(np.array(numbers, int) * size - earlier, 0), count)
        return Batches(
            labels=list(map(str, numbers)),
            order=rows.order,
            bounds=bounds,
            times=rows.times,
            starts=None if rows.times is None else rows.times[bounds[:-1]],
            left_out=rows.left_out,
        )

    def _times(self, table: Table) -> Array:
        numeric = len(self.time) == 1 and table.kind(self.time[0]) == "number"
        if numeric and not (self.every and self.every.unit):
            numbers = table.numbers(self.time[0])
            return np.where(np.isinf(numbers), np.nan, numbers)
        if self.every and not self.every.unit:
            raise InputError(
                f"--time holds dates, so --every needs a unit, as in --every {self.every.count:g}d."
            )
        return table.times(",".join(self.time))


def _sorted_rows(keys: Array, known: Bools, reason: str) -> tuple[Ints, dict[str, int]]:
    """The known rows by rising key. Ties keep the table's order."""
    order = np.flatnonzero(known)
    absent = len(keys) - len(order)
    keys = keys[order] if absent else keys
    if (keys[1:] < keys[:-1]).any():
        order = order[np.argsort(keys, kind="stable")]
    return order, {reason: absent} if absent else {}


def _bounds(keys: Array) -> Ints:
    changes = np.flatnonzero(keys[1:] != keys[:-1]) + 1
    return np.concatenate([[0], changes, [len(keys)]]) if len(keys) else np.zeros(1, int)


def _by_period(order: Ints, times: Array, every: Span, left_out: dict[str, int]) -> Batches:
    periods = every.floor(times)
    bounds = _bounds(periods)
    starts = periods[bounds[:-1]]
    steps = np.diff(starts).astype(float) / every.count
    empty = round(steps.sum()) - len(steps)
    if every.unit:
        shown = starts.astype("M8[m]") if every.unit == "h" else starts
        labels = [label.replace("T", " ") for label in np.datetime_as_string(shown).tolist()]
    else:
        labels = [f"{start + 0.0:.15g}" for start in starts]
    return Batches(
        labels=labels,
        order=order,
        bounds=bounds,
        times=times,
        starts=starts.astype(times.dtype),
        left_out=left_out,
        notes=[f"Skipped {counted(empty, 'period')} with no rows."] if empty else [],
    )


def _by_label(table: Table, column: str) -> Batches:
    if table.kind(column) == "time":
        times = table.times(column)
        order, left_out = _sorted_rows(times, ~np.isnan(times), "no batch")
        times = times[order]
        bounds = _bounds(times)
        starts = times[bounds[:-1]]
        moments = np.datetime_as_string(starts).tolist()
        labels = [
            re.sub(r"(T00:00)?:00\.0+$|\.0+$", "", text).replace("T", " ") for text in moments
        ]
        return Batches(
            labels=labels, order=order, bounds=bounds, times=times, starts=starts, left_out=left_out
        )
    categories = table.categories(column)
    names = [value for value in categories.values if value is not None]
    first_rows = np.zeros(len(categories.values), int)
    first_rows[categories.codes[::-1]] = np.arange(table.rows)[::-1]
    as_met = [names[code] for code in np.argsort(first_rows[: len(names)])]
    spelt_out = sorted_labels(as_met)
    notes = [f"The batches in {column!r} are taken in the order in which they first appear."]
    rank = {label: place for place, label in enumerate(spelt_out or as_met)}
    ranks = np.array([*map(rank.__getitem__, names), -1], np.int32)[categories.codes]
    order, left_out = _sorted_rows(ranks, ranks >= 0, "no batch")
    return Batches(
        labels=spelt_out or as_met,
        order=order,
        bounds=_bounds(ranks[order]),
        left_out=left_out,
        notes=notes if spelt_out is None else [],
    )


def in_order(table: Table, rows: Ints) -> Table:
    """These rows of the table, without a copy if that is all of them as they stand."""
    unchanged = len(rows) == table.rows and (rows[1:] > rows[:-1]).all()
    return table if unchanged else table.take(rows)
