"""Standardising the features within each group, which removes a group's own offset and gain."""

from collections.abc import Collection

import numpy as np

from shiftaudit.models.features import Features
from shiftaudit.models.preprocessing import is_constant, scale_factor
from shiftaudit.runtime.arrays import Floats, Ints


def aligned(features: Features, groups: Ints, spared: Collection[str]) -> Features:
    """Each group is standardised by its own inputs alone. Categories and times stay as they are."""
    return features.with_values(
        {
            column.name: np.apply_along_axis(_standardised, 0, column.values, groups)
            for column in features
            if column.stored in ("number", "list") and column.name not in spared
        }
    )


def _standardised(values: Floats, groups: Ints) -> Floats:
    known = ~np.isnan(values)
    counts = np.maximum(np.bincount(groups, known), 1)
    mean = np.bincount(groups, np.where(known, values, 0)) / counts
    centred = values - mean[groups]
    variance = np.bincount(groups, np.where(known, centred**2, 0)) / counts
    # A constant's rounding error would otherwise tell the groups apart.
    factor = np.where(is_constant(variance, mean, counts), 0, scale_factor(variance, mean, counts))
    return centred * factor[groups]
