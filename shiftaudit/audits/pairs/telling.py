"""Fitting the domain classifier to a pair of tables."""

import numpy as np

from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.models.features import Features
from shiftaudit.models.splits import random_parts
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.seeds import generator

#: The most numbers of each side that are sampled by default, which bounds wide tables' cost.
MOST_CELLS = 5_000_000


def affordable_rows(features: Features, most: int) -> int:
    width = sum(column.values[:1].size for column in features)
    return min(most, max(1_000, MOST_CELLS // width))


def sample_rows(pair: Pair, most: int) -> Ints:
    """Up to `most` random rows of each side, in order."""
    random, start, drawn = generator(pair.seed, "sample"), 0, []
    for table in pair.tables:
        drawn.append(start + np.sort(random.choice(table.rows, min(most, table.rows), False)))
        start += table.rows
    return np.concatenate(drawn)


def fold_count(rows: int) -> int:
    """More folds waste fewer rows, which matters only where rows are few."""
    return 2 if rows > 4_000 else 3


def deal(pair: Pair, rows: Ints, shares: list[float]) -> Ints:
    """The rows' parts. Copies and clusters stay whole, and each part has its share of each side."""
    strata = pair.is_current[rows].astype(int)
    if pair.units is None:
        return random_parts(len(rows), shares, seed=pair.seed, strata=strata)
    units = pair.units[rows]
    sides_of_unit = np.zeros(int(units.max()) + 1, dtype=int)
    for side in (0, 1):
        sides_of_unit[units[strata == side]] |= side + 1
    strata = sides_of_unit[units]
    return random_parts(len(rows), shares, seed=pair.seed, clusters=units, strata=strata)
