"""Cutting a number column into groups. Like `pandas.cut`, each bin holds its upper edge."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from shiftaudit.options.kinds import split_pair
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.classes import as_number
from shiftaudit.tables.singles import as_single, as_typed
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table

#: The inner edges of each binned column.
Edges: TypeAlias = Mapping[str, Sequence[float]]

_MOST_BINS = 1000


def find_edges(
    source: Source, bins: Sequence[str], grouped: Sequence[str], table: Table | None = None
) -> Edges:
    """Read `--bins` for the `grouped` columns. Quantiles come from `table`, or are read now."""
    edges: dict[str, list[float]] = {}
    for text in bins:
        name, spec = split_pair(text, "--bins", "age=q4")
        column = source.resolve(name, "--bins")
        if column not in grouped:
            raise InputError(f"--bins cuts {column!r}, but the groups do not use that column.")
        values = _stretches(source, table, column)
        if quantiles := re.fullmatch(r"[qQ](\d{1,9})", spec):
            edges[column] = _quantiles(np.concatenate(list(values)), int(quantiles[1]), column)
            continue
        typed = [edge.strip() for edge in spec.split(",") if edge.strip(" +-").lower() != "inf"]
        numbers = [number for number in map(as_number, typed) if number is not None]
        if len(numbers) < len(typed) or any(a >= b for a, b in pairwise(numbers)):
            raise InputError(
                f"--bins takes quantiles as in {name}=q4, or rising edges as in {name}=18,40,65, "
                f"not {spec!r}."
            )
        if spec.isdigit() and numbers[0] >= 2 and not _divides(numbers[0], values):
            # A gate on one group that was meant to be several would pass by accident.
            raise InputError(
                f"--bins puts every row in one bin of {column!r}. Its numbers are edges: for "
                f"{spec} bins of equal size, write {column}=q{spec}. If you do mean this edge, "
                f"write {column}={spec}.0."
            )
        edges[column] = numbers
    return edges


def _stretches(source: Source, table: Table | None, column: str) -> Iterator[Floats]:
    rows = 0
    for part in [table] if table else (part() for part in source.parts([column])):
        rows += part.rows
        yield _numbers(part, column)
    if not table:
        source.require_rows(rows)


def _divides(edge: float, stretches: Iterable[Floats]) -> bool:
    below = above = False
    for values in stretches:
        below, above = below or bool((values <= edge).any()), above or bool((values > edge).any())
        if below and above:
            return True
    return False


def _numbers(table: Table, column: str) -> Floats:
    try:
        return table.numbers(column)
    except InputError:
        if table.kind(column) != "time":
            raise
    raise InputError(
        f"--bins cuts numbers, and {column!r} holds dates. Group by a coarser column, such as "
        "the month."
    )


def _quantiles(values: Floats, count: int, column: str) -> list[float]:
    if not 2 <= count <= _MOST_BINS:
        raise InputError(f"--bins {column}=q{count}: use from 2 to {_MOST_BINS:,} quantiles.")
    values = values[np.isfinite(values)]
    if not len(values):
        raise InputError(f"--bins cannot cut {column!r}: it holds no numbers.")
    # Real values as edges split the rows as interpolated ones would, and read better.
    edges = np.quantile(values, np.arange(1, count) / count, method="lower", overwrite_input=True)
    return [as_typed(edge) for edge in np.unique(edges).tolist()]


def bin_names(edges: Sequence[float]) -> list[str]:
    """`(-inf, 18]`, `(18, 40]`, `(40, inf)`, with no more digits than keep them apart."""
    for digits in range(6, 18):
        texts = [f"{e:.0f}" if float(e).is_integer() else f"{e:.{digits}g}" for e in edges]
        if len(set(texts)) == len(texts):
            break
    closings = [*"]" * len(edges), ")"]
    ends = pairwise(["-inf", *texts, "inf"])
    return [f"({low}, {high}{close}" for (low, high), close in zip(ends, closings, strict=True)]


def cut(values: Floats, edges: Sequence[float]) -> Ints:
    """Each value's bin; one past the last for a missing value."""
    codes = np.searchsorted(edges, values).astype(np.int32)
    # A float32 copy of an edge can lie just above it, and still belongs below.
    copies = np.array([np.nan, *(as_single(edge) if edge % 1 else np.nan for edge in edges)])
    codes -= values == copies[codes]
    codes[np.isnan(values)] = len(edges) + 1
    return codes
