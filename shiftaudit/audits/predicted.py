"""Whether a table's numeric column of predictions holds classes or amounts."""

import numpy as np

from shiftaudit.runtime.arrays import Floats

_MOST_CLASSES = 20


def look_like_classes(predictions: Floats, *, however_many: bool = False) -> bool:
    """A few whole numbers are classes, whose order means nothing."""
    if (predictions > np.floor(predictions)).any():
        return False
    return however_many or len(np.unique(predictions[~np.isnan(predictions)])) <= _MOST_CLASSES
