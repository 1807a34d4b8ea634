"""Numbers such as -200 or 9999 that seem to stand for a missing value. Only the user can say."""

import re
from collections.abc import Mapping

import numpy as np

from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.phrases import listing

_CODE = re.compile("-?9{3,}|-99?|-[1-9]00+")
_FEWEST = 3
#: A column with no more different values holds codes rather than measurements.
_MOST_LEVELS = 10


def likely_gap_code(values: Floats) -> float | None:
    """An extreme value that looks like a code, recurs, and stands apart from the measurements."""
    for code in (np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else ():
        if not _CODE.fullmatch(f"{code:.15g}"):
            continue
        is_code = values == code
        rest = values[~is_code & np.isfinite(values)]
        if is_code.sum() < _FEWEST or not len(rest):
            continue
        is_apart = code < 0 <= rest.min() or np.abs(rest - code).min() > np.ptp(rest)
        if is_apart and len(np.unique(rest)) > _MOST_LEVELS:
            return float(code)
    return None


def gap_code_notes(codes: Mapping[str, float]) -> list[str]:
    columns = {code: sorted(c for c in codes if codes[c] == code) for code in codes.values()}
    return [
        f"{code:.0f} recurs in {listing(columns[code])}, far from the other values. "
        f"It was read as a number: if it means missing, add --na {code:.0f}."
        for code in sorted(columns)
    ]
