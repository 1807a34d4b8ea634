"""Columns of text as instants in UTC. Day and month are told apart by the column, not guessed."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Array
from shiftaudit.tables.arrays import nulls_of, pc, to_numpy
from shiftaudit.tables.cells import encode, is_text
from shiftaudit.tables.numerals import MISSING_NUMBER
from shiftaudit.tables.origins import BadCell

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_NAMES.split(), 1) for length in (3, 4, 9)
}
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_CLOCK = (
    r"(?:(?:t|,? +)(\d\d?)(?:[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?)? *([ap]m)?"
    r" *(?:z|utc|gmt|([-+])(\d\d):?(\d\d)?)?)?"
)
_DATES = (
    r"(\d{4})(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d\d?)\.?",
    r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})",
    r"(\d\d?)/(\d\d?)/(\d\d)",
    r"(\d\d?)\.(\d\d)\.(\d\d)",
    rf"(\d\d?)\.?[- /]({_MONTH})\.?[- /,] ?(\d{{4}}|\d\d)",
    rf"({_MONTH})\.? (\d\d?),? (\d{{4}})",
    r"(\d{4})-(\d\d)()",
)
_FORMS = [re.compile(date + _CLOCK, re.ASCII) for date in _DATES]
#: For Arrow, to tell a column of times from one of other text.
TIME = f"(?i:(?:{'|'.join(_DATES[:-1])}){_CLOCK})"
_COMPACT = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?![\d.])")
_MISSING = re.compile(MISSING_NUMBER)

_DAY_FIRST, _MONTH_FIRST = "day", "month"
_REMEDY = "Give its form with --date-format, as in --date-format '%d/%m/%Y %H:%M'."


def typed_times(column: pa.ChunkedArray) -> Array:
    zone = getattr(column.type, "tz", None)
    counts = to_numpy(column.cast(pa.timestamp("us", zone), safe=False))
    return np.where(nulls_of(column), np.datetime64("NaT", "us"), counts.view("datetime64[us]"))


def parse_times(texts: pa.ChunkedArray, form: str | None, orders: Callable[[], set[str]]) -> Array:
    """`orders` gives what the whole column shows of day and month, and is asked only in doubt."""
    if form is None:
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                texts[:100].cast(pa.timestamp("us", zone))
                return typed_times(texts.cast(pa.timestamp("us", zone)))
    codes, distinct = encode(texts)
    _, first_rows = np.unique(codes, return_index=True)
    instants: list[datetime | None] = []
    for text, row in zip(distinct.to_pylist(), first_rows.tolist(), strict=True):
        try:
            if text is None or _MISSING.fullmatch(text):
                instants.append(None)
            elif form:
                instants.append(_in_utc(datetime.strptime(text, form)))
            else:
                instants.append(_instant(text, row, orders))
        except (ValueError, OverflowError, re.error):
            problem = f"does not fit --date-format {form!r}." if form else f"is no date. {_REMEDY}"
            raise BadCell(row, f"{text[:60]!r}, which {problem}") from None
    return np.array(instants, "datetime64[us]").take(codes)


def date_orders(column: pa.ChunkedArray) -> set[str]:
    """Whether any cell can only have its day first, and whether any can only have it second."""
    if not is_text(column.type):
        return set()
    pairs = pc.extract_regex(encode(column)[1], r"^(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.]").flatten()
    return {
        order
        for order, numbers in zip((_DAY_FIRST, _MONTH_FIRST), pairs, strict=True)
        if (to_numpy(numbers.cast(pa.int8()), 0) > 12).any()
    }


def instant_in(text: str) -> np.datetime64 | None:
    """An ISO date or time that the user typed."""
    try:
        return np.datetime64(_in_utc(datetime.fromisoformat(text)), "us")
    except (ValueError, OverflowError):
        return None


def _instant(text: str, row: int, orders: Callable[[], set[str]]) -> datetime:
    tidy = _COMPACT.sub(r"\1-\2-\3", text.lower())
    match = next((found for form in _FORMS if (found := form.fullmatch(tidy))), None)
    if match is None:
        raise ValueError(text)
    first, second, third, *clock = match.groups("")
    if first.isalpha():
        year, month, day = third, _MONTHS[first], int(second)
    elif second.isalpha():
        year, month, day = third, _MONTHS[second], int(first)
    elif len(first) == 4:
        year, month, day = first, int(second), int(third or 1)
    else:
        year, month, day = third, int(second), int(first)
        if day != month and _order(text, row, orders()) == _MONTH_FIRST:
            month, day = day, month
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return _in_utc(
        datetime.fromisoformat(f"{century + int(year):04}-{month:02}-{day:02}T{_iso(clock)}")
    )


def _order(text: str, row: int, shown: set[str]) -> str:
    if len(shown) == 1:
        return min(shown)
    cause = "the column has dates of both kinds" if shown else "no other cell settles it"
    raise BadCell(row, f"{text!r}, where the day or the month may come first: {cause}. {_REMEDY}")


def _iso(clock: list[str]) -> str:
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = clock
    hour = int(hours or 0) % 12 + 12 * (half == "pm") if half else int(hours or 0)
    zone = f"{sign}{zone_hours}:{zone_minutes or '00'}" if sign else ""
    return f"{hour:02}:{minutes or '00'}:{seconds or '00'}.{fraction or '0'}{zone}"


def _in_utc(instant: datetime) -> datetime:
    return instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant
