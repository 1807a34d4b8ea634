"""Columns of text as instants in UTC. Day and month are told apart by the column, not guessed."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import numpy as np
import pyarrow as pa

from shiftaudit.runtime.arrays import Array, Floats
from shiftaudit.tables.arrays import matching, nulls_of, pc, to_numpy, with_nulls
from shiftaudit.tables.cells import encode, is_text
from shiftaudit.tables.numerals import MISSING_NUMBER
from shiftaudit.tables.origins import BadCell, quoted_cell

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_NAMES.split(), 1) for length in (3, 4, 9)
}
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_CLOCK = (
    r"(\d\d?)(?:[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d+))?)?)? *([ap]m)?"
    r" *(?:z|utc|gmt|([-+])(\d\d):?(\d\d)?)?"
)
_DATES = (
    r"(\d{4})(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d\d?)\.?",
    r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})",
    r"(\d\d?)/(\d\d?)/(\d\d)",
    rf"(\d\d?)\.?[- /]({_MONTH})\.?[- /,] ?(\d{{4}}|\d\d)",
    rf"({_MONTH})\.? (\d\d?),? (\d{{4}})",
    # These two may as well be a version and a school year.
    r"(\d\d?)[-.](\d\d)[-.](\d\d)",
    r"(\d{4})-(\d\d)()",
)
_COMPACT = r"((?:19|20)\d\d)(\d\d)(\d\d)"
_FORMS = [re.compile(date, re.ASCII) for date in (*_DATES, _COMPACT)]
_CLOCK_FORM = re.compile(_CLOCK, re.ASCII)
_GAP = "(?:t|,? +)"
#: For Arrow, to tell a column of times from one of other text.
TIME = f"(?i:(?:{'|'.join(_DATES[:-2])})(?:{_GAP}{_CLOCK})?)"
#: Fits any text, so that what is no date fails where it is parsed.
_ANY_DAY = re.sub(r"\((?!\?)", "(?:", "|".join((*_DATES, _COMPACT)))
_DAY_AND_CLOCK = f"(?s)^(?P<day>{_ANY_DAY}|.*)(?:{_GAP}(?P<clock>.*))?$"

#: Forms in which a time is a count: when it starts, and the microseconds in one unit.
EPOCHS = {
    "unix": ("1970-01-01", 1e6),
    "unix-ms": ("1970-01-01", 1e3),
    "excel": ("1899-12-30", 86_400e6),
}

_DAY_FIRST, _MONTH_FIRST = "day", "month"
_REMEDY = "Give its form with --date-format, as in '%d/%m/%Y %H:%M', unix or excel."


def typed_times(column: pa.ChunkedArray) -> Array:
    zone = getattr(column.type, "tz", None)
    counts = to_numpy(column.cast(pa.timestamp("us", zone), safe=False))
    return np.where(nulls_of(column), np.datetime64("NaT", "us"), counts.view("datetime64[us]"))


def counted_times(counts: Floats, form: str) -> Array:
    start, unit = EPOCHS[form]
    if (beyond := np.abs(counts) > 1e17 / unit).any():
        row = int(beyond.argmax())
        raise BadCell(row, f"{counts[row]:g}, which is too large for --date-format {form}.")
    # A count of days is a float, which is only good to about a millisecond.
    since = np.round(counts * unit, -3).astype("timedelta64[us]")
    return np.asarray(np.datetime64(start, "us") + since)


def parse_times(texts: pa.ChunkedArray, form: str | None, orders: Callable[[], set[str]]) -> Array:
    """`orders` gives what the whole column shows of day and month, and is asked only in doubt."""
    if form is None:
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                texts[:100].cast(pa.timestamp("us", zone))
                return typed_times(texts.cast(pa.timestamp("us", zone)))
    texts = with_nulls(texts, matching(texts, MISSING_NUMBER))
    if form:
        problem = f"does not fit --date-format {form!r}."
        return _each(texts, texts, partial(_by_format, form), "datetime64[us]", problem)
    # Days and times of day each repeat far more than the two together.
    days, clocks = pc.extract_regex(pc.ascii_lower(texts), _DAY_AND_CLOCK).flatten()
    problem = f"is no date. {_REMEDY}"
    try:
        midnights = _each(texts, days, partial(_day, orders), "datetime64[us]", problem)
    except _Unordered as error:
        row = int(matching(days, re.escape(str(error))).argmax())
        cause = "the column has both kinds" if orders() else "no other cell settles it"
        raise BadCell(
            row,
            f"{quoted_cell(texts, row)}, where the day or the month may come first: "
            f"{cause}. {_REMEDY}",
        ) from None
    since = _each(texts, clocks, _since_midnight, "timedelta64[us]", problem)
    return np.where(np.isnat(since), midnights, midnights + since)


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


class _Unordered(Exception):
    """A day that could be read with the month first or second."""


def _each(
    texts: pa.ChunkedArray,
    pieces: pa.ChunkedArray,
    parse: Callable[[str], object],
    dtype: str,
    problem: str,
) -> Array:
    """Parse each distinct piece of the texts once."""
    codes, distinct = encode(pieces)
    values = []
    for code, piece in enumerate(distinct.to_pylist()):
        try:
            values.append(piece and parse(piece))
        except (ValueError, OverflowError, re.error):
            row = int((codes == code).argmax())
            raise BadCell(row, f"{quoted_cell(texts, row)}, which {problem}") from None
    return np.array(values, dtype).take(codes)


def _by_format(form: str, text: str) -> datetime:
    return _in_utc(datetime.strptime(text, form))


def _day(orders: Callable[[], set[str]], text: str) -> datetime:
    match = next((found for form in _FORMS if (found := form.fullmatch(text))), None)
    if match is None:
        raise ValueError(text)
    first, second, third = match.groups()
    if first.isalpha():
        year, month, day = third, _MONTHS[first], int(second)
    elif second.isalpha():
        year, month, day = third, _MONTHS[second], int(first)
    elif len(first) == 4:
        year, month, day = first, int(second), int(third or 1)
    else:
        year, month, day = third, int(second), int(first)
        if day != month and len(orders()) != 1:
            raise _Unordered(text)
        if day != month and _MONTH_FIRST in orders():
            month, day = day, month
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    return datetime(century + int(year), month, day)


def _since_midnight(text: str) -> timedelta:
    """In UTC, and so perhaps negative."""
    match = _CLOCK_FORM.fullmatch(text)
    if match is None:
        raise ValueError(text)
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = match.groups("0")
    hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "pm")
    if int(hours) > 24 or int(minutes) > 59 or int(seconds) > 60:
        raise ValueError(text)
    zone = timedelta(hours=int(zone_hours), minutes=int(zone_minutes))
    clock = timedelta(hours=hour, minutes=int(minutes), seconds=float(f"{seconds}.{fraction}"))
    return clock + zone if sign == "-" else clock - zone


def _in_utc(instant: datetime) -> datetime:
    return instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant
