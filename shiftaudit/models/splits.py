"""Random splits that keep each cluster's rows together."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.runtime.seeds import generator


def random_folds(rows: int, count: int = 5, *, seed: int, clusters: Ints | None = None) -> Ints:
    """Each row's fold, from 0. There are fewer folds only if there are fewer clusters or rows.

    Without clusters these are the folds of scikit-learn's shuffled `KFold` with the same seed.
    """
    unit_of, units = _units(rows, clusters, needed=2)
    order = np.random.RandomState(seed % 2**32).permutation(units)
    fold_of = np.empty(units, dtype=np.int32)
    for fold, members in enumerate(np.array_split(order, min(count, units))):
        fold_of[members] = fold
    return fold_of[unit_of]


def random_parts(
    rows: int,
    shares: Sequence[float],
    *,
    seed: int,
    clusters: Ints | None = None,
    strata: Ints | None = None,
) -> Ints:
    """Each row's part, as an index into `shares`. No part is empty.

    The shares are of clusters where there are any, and hold within each of the `strata`.
    """
    unit_of, units = _units(rows, clusters, needed=len(shares))
    random = generator(seed, "parts")
    order, edges = random.permutation(units), np.cumsum(shares)[:-1] / np.sum(shares)
    if strata is None:
        places = (np.arange(units) + 0.5) / units
    else:
        stratum = np.zeros(units, dtype=np.int64)
        stratum[unit_of] = strata
        order = order[np.argsort(stratum[order], kind="stable")]
        places = _places_in_strata(stratum[order], random)
    part_of = np.empty(units, dtype=np.int32)
    part_of[order] = np.searchsorted(edges, places).astype(np.int32)
    for empty in np.flatnonzero(np.bincount(part_of, minlength=len(shares)) == 0):
        part_of[random.choice(np.flatnonzero(part_of == np.bincount(part_of).argmax()))] = empty
    return part_of[unit_of]


def hold_out(
    rows: int,
    share: float,
    *,
    seed: int,
    clusters: Ints | None = None,
    strata: Ints | None = None,
) -> Bools:
    """True for about `share` of the rows."""
    parts = random_parts(rows, (1 - share, share), seed=seed, clusters=clusters, strata=strata)
    return parts.astype(bool)


def _places_in_strata(ordered: Ints, random: np.random.Generator) -> Floats:
    """From 0 to 1 within each stratum. A random offset keeps the shares right in the smallest."""
    sizes = np.bincount(ordered)
    rank = np.arange(len(ordered)) - (np.cumsum(sizes) - sizes)[ordered]
    return (rank + random.random(len(sizes))[ordered]) / sizes[ordered]


def _units(rows: int, clusters: Ints | None, needed: int) -> tuple[Ints | slice, int]:
    """What is dealt out, clusters or else rows: each row's unit, and how many there are."""
    unit_of: Ints | slice
    if clusters is None:
        unit_of, units, noun = slice(None), rows, "row"
    else:
        present = np.bincount(clusters) > 0
        unit_of, units, noun = (np.cumsum(present) - 1)[clusters], int(present.sum()), "cluster"
    if units < needed:
        raise InputError(
            f"Cannot split {counted(units, noun)} into {needed} parts. Give more data."
        )
    return unit_of, units
