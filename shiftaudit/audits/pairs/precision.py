"""Rounding error is no change: the same values may be saved as float32 on one side only."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.models.features import Features
from shiftaudit.runtime.arrays import Floats

_GLANCE = 2_000


def in_one_precision(sides: Sequence[Features]) -> Sides[Features]:
    """Rounds the columns in which the sides hold the same value to different precision."""
    mixed = [
        first.name
        for first, second in zip(*sides, strict=True)
        if first.kind != "category" and _is_mixed(first.values, second.values)
    ]
    return Sides(
        *(
            side.with_values({name: in_single(side[name].values).astype(float) for name in mixed})
            for side in sides
        )
    )


def single_will_do(first: Floats, second: Floats) -> bool:
    """False if single precision would lose more than last digits, as of large counters."""
    return not (_needs_double(_glance(first)) and _needs_double(_glance(second)))


def in_single(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    largest = np.finfo(np.float32).max
    return single.clip(-largest, largest, out=single)


def _is_mixed(first: Floats, second: Floats) -> bool:
    distinct = np.union1d(_glance(first), _glance(second))
    merges = len(np.unique(in_single(distinct))) < len(distinct)
    return merges and single_will_do(first, second)


def _needs_double(distinct: Floats) -> bool:
    single = in_single(distinct)
    rounds_whole_numbers = (distinct % 1 == 0).all() and (single != distinct).any()
    return bool(rounds_whole_numbers or len(np.unique(single)) < 0.9 * len(distinct))


def _glance(values: Floats) -> Floats:
    distinct = np.unique(values[:: values.size // _GLANCE + 1])
    return np.asarray(distinct[~np.isnan(distinct)])
