"""Which batches are the reference, and the parts of it that show how batches vary."""

import numpy as np

from shiftaudit.audits.streams.batching import Batches
from shiftaudit.options.streams import DEFAULT_REFERENCE_BATCHES, StreamOptions
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.stats.sequential.cusum import REFERENCE_PARTS

#: Cut into parts, a smaller reference would have too few rows in each to measure anything.
FEWEST_REFERENCE_ROWS = 3 * REFERENCE_PARTS


def reference_count(batches: Batches, options: StreamOptions) -> int:
    """How many of a whole table's batches are the reference."""
    count, total = options.reference_batches or DEFAULT_REFERENCE_BATCHES, len(batches.labels)
    if count >= total > 1 and not options.reference_batches:
        return max(1, total // 3)
    if count >= total:
        raise InputError(
            f"The table makes {counted(total, 'batch', 'batches')}, so none would follow the "
            "reference. Lower --reference-batches, or cut shorter batches."
        )
    return count


def reference_parts(bounds: Ints, scored: Ints | None = None) -> Ints:
    """The reference's own batches, or equal parts if it has too few to show how they vary.

    Given the places of its `scored` rows, the parts are equal in those: labels come in patches.
    """
    rows = int(bounds[-1] - bounds[0])
    if rows < FEWEST_REFERENCE_ROWS:
        raise InputError(
            f"The reference has {counted(rows, 'row')}, and needs at least {FEWEST_REFERENCE_ROWS} "
            "to show what is normal. Raise --reference-batches, or give more data."
        )
    if len(bounds) > REFERENCE_PARTS:
        return bounds
    if scored is not None and len(scored) >= FEWEST_REFERENCE_ROWS:
        return np.append(scored, bounds[-1])[reference_parts(np.array([0, len(scored)]))]
    return np.linspace(bounds[0], bounds[-1], REFERENCE_PARTS + 1).astype(int)
