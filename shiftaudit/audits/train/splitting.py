"""Which rows are for training, which for choosing, and which for the report."""

import numpy as np

from shiftaudit.models.splits import random_parts
from shiftaudit.options.train import TrainOptions
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.table import Table

PARTS = ("train", "validation", "test")
TRAIN, VALIDATION, TEST = range(3)
USUAL_SHARE = 0.2

_PART_NAMED = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION),
    **dict.fromkeys(("test", "testing"), TEST),
}


def given_parts(table: Table, column: str | None, own_rows: int) -> Ints:
    """Each row's part by `--split`, or by `--test`, whose rows follow the table's own."""
    if column is not None:
        return _by_column(table, column)
    return np.where(np.arange(table.rows) < own_rows, TRAIN, TEST)


def complete_parts(given: Ints, options: TrainOptions, strata: Ints, clusters: Ints | None) -> Ints:
    """Deal out of the training rows whichever of the other two parts the user did not give."""
    has_test = options.split is not None or options.test is not None
    shares = {}
    for part, is_given, share in (
        (VALIDATION, VALIDATION in given, options.validation_share),
        (TEST, has_test, options.test_share),
    ):
        if not is_given:
            shares[part] = share or USUAL_SHARE
        elif share:
            raise InputError(f"The {PARTS[part]} rows are given: leave out --{PARTS[part]}-share.")
    if sum(shares.values()) > 0.95:
        raise InputError("--validation-share and --test-share leave too few rows to train on.")
    parts, pool = given.copy(), np.flatnonzero(given == TRAIN)
    if shares and len(pool):
        dealt = random_parts(
            len(pool),
            [1 - sum(shares.values()), *shares.values()],
            seed=options.seed,
            clusters=None if clusters is None else clusters[pool],
            strata=strata[pool],
        )
        parts[pool] = np.array([TRAIN, *shares])[dealt]
    for name, size in zip(PARTS, np.bincount(parts, minlength=len(PARTS)), strict=True):
        if size < 2:
            marking = f"Mark more rows as {name} in {options.split!r}"
            remedy = marking if options.split else "Give a larger table"
            raise InputError(
                f"The {name} part needs 2 or more labelled rows, and has {size}. {remedy}."
            )
    return parts


def _by_column(table: Table, column: str) -> Ints:
    found = table.categories(column)
    parts = np.array([_PART_NAMED.get((value or "").lower(), -1) for value in found.values])
    if (unknown := np.flatnonzero(parts[found.codes] < 0)).size:
        value = found.values[found.codes[unknown[0]]]
        raise InputError(
            f"{table.locate(int(unknown[0]))}: {column!r} holds "
            f"{'nothing' if value is None else repr(value)}, where --split takes train, validation "
            "or test. Mend it, or leave such rows out with --where."
        )
    return parts.take(found.codes)
