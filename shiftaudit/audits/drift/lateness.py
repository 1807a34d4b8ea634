"""Whether labels merely lag behind the rows, or have stopped coming."""

import re
from collections.abc import Sequence
from statistics import median

import numpy as np

from shiftaudit.audits.streams.spans import Span
from shiftaudit.options.drift import DEFAULT_LABEL_DELAY, DriftOptions
from shiftaudit.results.drift import Batch
from shiftaudit.runtime.errors import InputError

#: A batch with less than this part of the usual share of labels has only a trickle of them.
_TRICKLE = 0.1
#: The usual share is that of the first batches, or a long outage would become the usual.
_FIRST_BATCHES = 3


def labels_stopped_after(batches: Sequence[Batch], options: DriftOptions) -> str | None:
    """The latest batch that was judged, unless all after it may still be waiting for labels."""
    waiting = _waiting([batch.batch for batch in batches], options)
    shares = {
        place: batch.n / batch.rows
        for place, batch in enumerate(batches)
        if batch.performance_level is not None
    }
    if not shares:
        return None
    # A latest batch that has only just begun has hardly made the others older.
    waiting += batches[-1].rows < median(batch.rows for batch in batches) / 2
    least = _TRICKLE * median(list(shares.values())[:_FIRST_BATCHES])
    latest = max(place for place, share in shares.items() if share >= least)
    return batches[latest].batch if len(batches) - 1 - latest > waiting else None


def _waiting(names: Sequence[str], options: DriftOptions) -> int:
    """How many of the latest batches are younger than --label-delay."""
    delay = Span.parse(options.label_delay or str(DEFAULT_LABEL_DELAY), "--label-delay")
    if not delay.unit:
        return int(delay.count)
    try:
        starts = np.array([_as_time(name) for name in names], "M8[us]")
    except ValueError:
        raise InputError(
            f"--label-delay {options.label_delay} is a time, and the batches are not named by "
            "their dates. Give it as a number of batches."
        ) from None
    return int(np.count_nonzero(starts > delay.before(starts[-1])))


def _as_time(name: str) -> np.datetime64:
    # NumPy would take batch 12 for the year 12.
    if not re.fullmatch(r"\d{4}-\d\d(-\d\d([ T][\d:.]+)?)?", name):
        raise ValueError(name)
    return np.datetime64(name)
