"""The user's exclusions, for audits that rank groups as arrays."""

from collections.abc import Sequence

import numpy as np

from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.runtime.arrays import Bools
from shiftaudit.tables.groupings import Grouping


def exclusions_for(groupings: Sequence[Grouping], options: RankOptions) -> Exclusions:
    return Exclusions.of(options, [column for each in groupings for column in each.columns])


def ignored_groups(grouping: Grouping, exclusions: Exclusions) -> Bools:
    if not exclusions.ignored:
        return np.zeros(len(grouping), bool)
    return np.array(list(map(exclusions.ignores, grouping.keys)), bool)
