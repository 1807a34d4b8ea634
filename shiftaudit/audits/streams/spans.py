"""Lengths of time as users write them: 15min, 1d, 3mo, or a bare number."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from shiftaudit.runtime.arrays import Array
from shiftaudit.runtime.errors import InputError

#: Each unit as a number of one of NumPy's, by the names that it goes by.
_UNITS = {
    r"s|sec|secs|seconds?": (1, "s"),
    r"min|mins|minutes?": (1, "m"),
    r"h|hrs?|hours?|hourly": (1, "h"),
    r"d|days?|daily": (1, "D"),
    r"w|weeks?|weekly": (7, "D"),
    r"mo|months?|monthly": (1, "M"),
    r"q|quarters?|quarterly": (3, "M"),
    r"y|years?|yearly": (12, "M"),
}
#: Counting days from a Monday makes weeks run from Monday to Sunday.
_MONDAY = np.datetime64("1970-01-05")
_AVERAGE_MONTH = np.timedelta64(2_629_746, "s")


@dataclass(frozen=True, slots=True)
class Span:
    count: float
    #: A NumPy time unit, or none for a bare number.
    unit: str = ""

    @classmethod
    def parse(cls, text: str, flag: str) -> Self:
        written = text.strip().lower()
        if re.fullmatch(r"\d{1,18}(\.\d+)?", written):
            return cls(float(written))
        for names, (size, unit) in _UNITS.items():
            if found := re.fullmatch(rf"(\d{{0,5}}) ?({names})", written):
                return cls(int(found[1] or 1) * size, unit)
        if found := re.fullmatch(r"(\d*) ?m", written):
            raise InputError(
                f"{flag}: {text!r} could be minutes or months. Write {found[1]}min or {found[1]}mo."
            )
        raise InputError(
            f"{flag} takes a whole number and a unit, as in 30s, 15min, 6h, 1d, 2w, 3mo or 1y, "
            f"or a bare number, not {text!r}."
        )

    @property
    def length(self) -> np.timedelta64:
        """The span as a fixed length, which for months is their average."""
        one = _AVERAGE_MONTH if self.unit == "M" else np.int64(1).astype(f"m8[{self.unit}]")
        return np.timedelta64(one * int(self.count))

    def floor(self, times: Array) -> Array:
        """The start of the period that each time falls in. Periods follow the calendar in UTC."""
        if not self.unit:
            # Without the rounding, 0.3 would fall in the period before the one it starts.
            return np.asarray(np.floor(np.round(times / self.count, 9)) * self.count)
        origin = _MONDAY if self.unit == "D" else np.datetime64("1970-01")
        coarse = times.astype(f"M8[{self.unit}]")
        past = (coarse - origin).astype(np.int64) % int(self.count)
        return np.asarray(coarse - past.astype(f"m8[{self.unit}]"))

    def before(self, time: np.datetime64) -> np.datetime64:
        if self.unit != "M":
            return time - self.length
        month = time.astype("M8[M]")
        earlier = month - np.timedelta64(int(self.count), "M")
        latest = (earlier + np.timedelta64(1, "M")).astype(time.dtype)
        return np.datetime64(min(earlier + (time - month), latest))
