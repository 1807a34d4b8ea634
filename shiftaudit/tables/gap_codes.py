"""Numbers such as -200 or 9999 that seem to stand for a missing value. Only the user can say."""

import re
from collections.abc import Mapping

import numpy as np

from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.phrases import listing

_CODE = re.compile("-?9{3,}|-99?|-[1-9]00+")
_SAMPLE = 2000


def likely_gap_code(values: Floats) -> float | None:
    """An extreme value that looks like a code, recurs, and stands apart from the measurements."""
    sample = values[:: max(1, len(values) // _SAMPLE)]
    sample = sample[np.isfinite(sample)]
    for code in (sample.min(), sample.max()) if len(sample) else ():
        if not _CODE.fullmatch(f"{code:.15g}"):
            continue
        rest = sample[sample != code]
        if len(sample) - len(rest) < max(3, len(sample) / 100) or len(np.unique(rest)) <= 10:
            continue
        if code < 0 <= rest.min() or np.abs(rest - code).min() > np.ptp(rest):
            return float(code)
    return None


def gap_code_notes(codes: Mapping[str, float]) -> list[str]:
    columns = {code: sorted(c for c in codes if codes[c] == code) for code in codes.values()}
    return [
        f"{code:.0f} is frequent in {listing(columns[code])}, and far from the other values. "
        f"It was read as a number: if it means missing, add --na {code:.0f}."
        for code in sorted(columns)
    ]
