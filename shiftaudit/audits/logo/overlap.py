"""How far each fold's rows lie from its training rows, and what they share with them."""

from collections.abc import Iterator

import numpy as np

from shiftaudit.models.features import MISSING, Feature, Features
from shiftaudit.runtime.arrays import Bools, Floats, Ints

MOST_NAMED_FEATURES = 3


def outside_range(
    features: Features, folds: Ints, sizes: Ints
) -> tuple[Floats, list[dict[str, float]]]:
    """Each fold's share of rows with any feature outside the training range, and by feature."""
    anywhere = np.zeros(features.rows, dtype=bool)
    shares = np.zeros((len(sizes), len(features.columns)))
    for place, column in enumerate(features):
        outside = np.zeros(features.rows, dtype=bool)
        for found in _outside(column, folds):
            outside |= found
        anywhere |= outside
        shares[:, place] = share_by_fold(outside, folds, sizes)
    names, most = features.names, np.argsort(-shares, kind="stable")[:, :MOST_NAMED_FEATURES]
    by_feature = [
        {names[place]: float(share[place]) for place in places if share[place]}
        for share, places in zip(shares, most, strict=True)
    ]
    return share_by_fold(anywhere, folds, sizes), by_feature


def only_in_own_fold(codes: Ints, folds: Ints) -> Bools:
    """The rows whose code, such as a class or a cluster, no other fold has."""
    some_fold = np.zeros(codes.max() + 1, dtype=folds.dtype)
    some_fold[codes] = folds
    alone = np.ones(len(some_fold), dtype=bool)
    alone[codes[some_fold[codes] != folds]] = False
    return alone[codes]


def share_by_fold(marked: Bools, folds: Ints, sizes: Ints) -> Floats:
    return np.bincount(folds[marked], minlength=len(sizes)) / np.maximum(sizes, 1)


def _outside(column: Feature, folds: Ints) -> Iterator[Bools]:
    if column.kind == "category":
        yield only_in_own_fold(column.values - MISSING, folds) & ~column.missing
        return
    for values in np.atleast_2d(column.values.T):
        for signed in (values, -values):
            # Only the fold that holds the largest value can pass all the others.
            largest = signed == np.fmax.reduce(signed)
            elsewhere = folds != folds[largest.argmax()]
            yield signed > np.fmax.reduce(signed[elsewhere], initial=-np.inf)
