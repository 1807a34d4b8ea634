"""The groups that --ignore-group names, for audits that score them again and again."""

import numpy as np

from shiftaudit.results.exclusions import Exclusions, is_named
from shiftaudit.results.scores import Key
from shiftaudit.runtime.arrays import Bools
from shiftaudit.tables.groupings import Grouping


def key_of(grouping: Grouping, group: int) -> Key:
    return dict(zip(grouping.columns, grouping.values[group], strict=True))


def ignored_groups(grouping: Grouping, exclusions: Exclusions) -> Bools:
    ignored = np.zeros(len(grouping), dtype=bool)
    for pattern in exclusions.ignored:
        ignored |= [is_named(key_of(grouping, group), pattern) for group in range(len(grouping))]
    return ignored
