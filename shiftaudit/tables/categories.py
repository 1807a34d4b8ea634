"""Group and class values as the user would write them, whatever format they came in."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from unicodedata import normalize

import numpy as np

from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.numerals import marks_of, with_point

_DIGITS = re.compile("([0-9]+)")
_INTEGER = re.compile("0|-?[1-9][0-9]*")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?")
#: Numbers in form only: 007, a well such as 1E5 or a telephone number.
_CODE = re.compile(r"[-+]?0[0-9].*|[0-9]+[eE][0-9]+|\+[0-9]{7,}")
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?(Z|[-+][\d:]+)?")
_FRACTION = re.compile(r"[0-9]+\.([0-9]*[1-9][0-9]*)")


@dataclass(frozen=True, slots=True)
class Categories:
    """Each row's place among the sorted values. A missing value is None, and comes last."""

    codes: Ints
    values: tuple[str | None, ...]


def categorise(codes: Ints, raw: Sequence[str | None]) -> Categories:
    """Spell the raw texts that the codes point to, merge the equal ones and sort them."""
    spelt = spell(raw)
    distinct = list(dict.fromkeys(spelt))
    order = natural_order(distinct)
    values = tuple(distinct[index] for index in order)
    if list(values) == spelt:
        return Categories(codes, values)
    places = np.argsort(order).astype(np.int32)
    if len(distinct) < len(spelt):
        first = {value: index for index, value in enumerate(distinct)}
        places = places[[first[value] for value in spelt]]
    return Categories(places.take(codes), values)


def spell(raw: Sequence[str | None]) -> list[str | None]:
    """One spelling for each value among a whole column's distinct texts: `25.0` is `25`."""
    odd = [text for text in raw if text is not None and not _INTEGER.fullmatch(text)]
    spelt = {text: word for text in odd if (word := spell_word(text)) != text}
    spelt |= _spell_numbers(odd)
    return [text and spelt.get(text, text) for text in raw] if spelt else list(raw)


def spell_word(text: str) -> str:
    """The spelling of anything but a number, which needs no look at the rest of the column."""
    if len(text) < 6 and text.lower() in ("true", "false"):
        return text.lower()
    if text[:1].isdigit() and (time := _TIME.fullmatch(text)):
        day, minutes, seconds, fraction, zone = time.groups("")
        zone = "Z" if re.fullmatch(r"Z|[-+]00:?(00)?", zone) else zone.replace(":", "")
        clock = f"{minutes}{seconds or ':00'}{fraction.rstrip('0').rstrip('.')}{zone}"
        return day if clock == "00:00:00" else f"{day} {clock}"
    return text if text.isascii() else normalize("NFC", text)


def spell_one(text: str) -> str:
    """The spelling of a value that stands alone, such as one given in an option."""
    return spell([text.strip()])[0] or ""


def natural_order(values: Sequence[str | None]) -> list[int]:
    """The indices that sort values: numbers by size, then text with `a2` before `a10`."""
    versions = are_versions(fraction_forms(value for value in values if value))
    numbers, words, missing = {}, {}, []
    for index, value in enumerate(values):
        if value is None:
            missing.append(index)
        elif not versions and _PLAIN_NUMBER.fullmatch(value):
            numbers[index] = float(value)
        else:
            # One string compares much faster than a list of pieces.
            pieces = _DIGITS.split(value.casefold())
            for place in range(1, len(pieces), 2):
                pieces[place] = pieces[place].zfill(24)
            words[index] = f"{''.join(pieces)}\0{value}"
    # Of 7 and 007, the order must not depend on which came first.
    by_text = sorted(numbers, key=lambda index: values[index] or "")
    return sorted(by_text, key=numbers.__getitem__) + sorted(words, key=words.__getitem__) + missing


def fraction_forms(texts: Iterable[str]) -> set[tuple[int, bool]]:
    """How many digits follow the point in numbers that are not whole, and if the last is 0."""
    matches = (_FRACTION.fullmatch(text) for text in texts if "." in text)
    return {(len(match[1]), match[1].endswith("0")) for match in matches if match}


def are_versions(forms: set[tuple[int, bool]]) -> bool:
    """No program pads only some of its numbers, so beside `1.9` the zero of `1.10` counts."""
    return (2, True) in forms and (1, False) in forms


def _spell_numbers(texts: list[str]) -> dict[str, str]:
    marks = {}
    for text in texts:
        if found := marks_of(text):
            marks[text] = found
        elif _DIGITS.search(text):
            # Beside 1.0.1 or A7, a 1.0 is a name too.
            return {}
    if are_versions(fraction_forms(marks)):
        return {}
    shown = {found for found in marks.values() if len(found) == 1}
    spelt = {}
    for text, found in marks.items():
        if len(found) == 2 and len(shown) == 1:
            [found] = shown
        if not (_CODE.fullmatch(text) or (len(found) == 2 and "," in text)):
            spelt[text] = _shortest(with_point(text, found[0])) or text
    return spelt


def _shortest(number: str) -> str | None:
    value = float(number)
    if not abs(value) < 1e40:
        return repr(value) if np.isfinite(value) else None
    if not value.is_integer():
        return repr(value)
    # A float would round a long ID.
    return str(int(value) if abs(value) < 2**53 else int(Decimal(number)))
