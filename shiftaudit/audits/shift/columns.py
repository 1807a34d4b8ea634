"""Each column on its own: its values, and how often it is missing."""

from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import asdict

from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.precision import in_single, single_will_do
from shiftaudit.audits.pairs.sides import Sides, split_rows
from shiftaudit.audits.shift.verdict import Standard, cautious
from shiftaudit.models.features import Feature, Features
from shiftaudit.results.shift import ColumnShift, Profile
from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.parallel import Workers
from shiftaudit.stats.twosample import Difference, homogeneity_test, ks_test, share_test

MOST_NEW_LEVELS = 5


@dataclass(frozen=True, slots=True)
class _Compared:
    values: Difference
    #: None where no value is missing on either side.
    gaps: Difference | None
    profiles: Sides[Profile]
    level: str | None = None
    new_levels: tuple[str, ...] = ()


def compare_columns(
    pair: Pair, columns: Sides[Features], standard: Standard, workers: Workers
) -> list[ColumnShift]:
    """One family of tests. Shifted columns come first, then the largest effects."""
    independent = split_rows(np.flatnonzero(pair.independent), columns.reference.rows)

    def compare(sides: tuple[Feature, Feature]) -> _Compared:
        found = _compare(*sides)
        if pair.units is None:
            return found
        once = _compare(*map(_rows_of, sides, independent))
        gaps = found.gaps and cautious(found.gaps, once.gaps or Difference(0, 1))
        return replace(found, values=cautious(found.values, once.values), gaps=gaps)

    both = list(zip(*columns, strict=True))
    compared = list(workers.stream(compare, both))
    tests = iter(standard.judge([test for c in compared for test in (c.values, c.gaps) if test]))
    shifts = []
    for (column, _), found in zip(both, compared, strict=True):
        values, gaps = next(tests), next(tests) if found.gaps else None
        no_values = any(profile.missing == 1 for profile in found.profiles)
        by_gaps = gaps if gaps and not values.shifted and (gaps.shifted or no_values) else None
        shifts.append(
            ColumnShift(
                **asdict(by_gaps or values),
                column=column.name,
                test="missingness" if by_gaps else "homogeneity" if column.levels else "ks",
                reference=found.profiles.reference,
                current=found.profiles.current,
                missingness=gaps,
                level=found.level,
                new_levels=list(found.new_levels),
            )
        )
    return sorted(shifts, key=lambda shift: (not shift.shifted, -shift.statistic))


def _rows_of(column: Feature, rows: Ints) -> Feature:
    return replace(column, values=column.values[rows])


def _compare(reference: Feature, current: Feature) -> _Compared:
    if reference.kind == "category":
        return _compare_categories(reference, current)
    if reference.kind == "number":
        return _compare_numbers(reference.values, current.values)
    dimensions = list(map(_compare_numbers, reference.values.T, current.values.T))
    widest = max(dimensions, key=lambda each: each.values.effect)
    p_value = min(1.0, widest.values.p_value * len(dimensions))
    return replace(widest, values=Difference(widest.values.effect, p_value))


def _compare_numbers(reference: Floats, current: Floats) -> _Compared:
    # Single precision sorts twice as fast.
    single = single_will_do(reference, current)
    present, profiles = [], []
    for values in (reference, current):
        ordered = in_single(values) if single else values.copy()
        ordered.sort()
        ordered = ordered[: np.searchsorted(ordered, ordered.dtype.type(np.nan))]
        present.append(ordered)
        profiles.append(_profile(ordered, len(values)))
    gaps = _gaps(len(present[0]), len(reference), len(present[1]), len(current))
    return _Compared(ks_test(*present), gaps, Sides(*profiles))


def _profile(ordered: Array, rows: int) -> Profile:
    if not len(ordered):
        return Profile(missing=1.0)
    quartiles = ordered[(len(ordered) - 1) * np.arange(1, 4) // 4]
    with np.errstate(all="ignore"):
        mean = float(ordered.mean(dtype=np.float64))
    return Profile(
        missing=(rows - len(ordered)) / rows,
        # By way of text, a single-precision 0.1 stays 0.1.
        quartiles=[float(str(value)) for value in quartiles],
        mean=mean if np.isfinite(mean) else None,
    )


def _compare_categories(reference: Feature, current: Feature) -> _Compared:
    levels, sides = reference.levels, (reference, current)
    counts = np.array([np.bincount(c.values + 1, minlength=len(levels) + 1)[1:] for c in sides])
    present, rows = counts.sum(axis=1).tolist(), [len(column.values) for column in sides]
    shares = counts / np.maximum(present, 1)[:, None]
    new = np.flatnonzero((counts[0] == 0) & (counts[1] > 0) & bool(present[0]))
    new = new[np.argsort(-counts[1, new], kind="stable")[:MOST_NEW_LEVELS]]
    change = shares[1] - shares[0]
    # Of two levels that trade places, the one that grew says more.
    moved = int(np.argmax(np.abs(change) + 1e-9 * change)) if all(present) else None
    profiles = [
        Profile(
            missing=(total - filled) / total, share=None if moved is None else float(own[moved])
        )
        for filled, total, own in zip(present, rows, shares, strict=True)
    ]
    return _Compared(
        homogeneity_test(*counts),
        _gaps(present[0], rows[0], present[1], rows[1]),
        Sides(*profiles),
        None if moved is None else levels[moved],
        tuple(levels[code] for code in new),
    )


def _gaps(present: int, rows: int, now_present: int, now_rows: int) -> Difference | None:
    if (present, now_present) == (rows, now_rows):
        return None
    return share_test(rows - present, rows, now_rows - now_present, now_rows)
