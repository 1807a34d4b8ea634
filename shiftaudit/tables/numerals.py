"""How people write numbers. The patterns suit both `re` and Arrow."""

import re

_SIGN = "[-+−]?"
_EXPONENT = "(?:[eE][-+]?[0-9]+)?"
#: Spaces and apostrophes between thousands, which can never be a decimal mark.
GAPS = "[ '\u2019\u00a0\u202f\u2009]"


def _with_mark(mark: str, other: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:(?:{other}|{GAPS})[0-9]{{3}})+(?:{mark}[0-9]+)?"
    return f"{_SIGN}(?:(?:[0-9]+(?:{mark}[0-9]*)?|{mark}[0-9]+){_EXPONENT}|{grouped})"


#: By decimal mark. `1,234` and `1.234` fit both.
NUMBER = {".": _with_mark(r"\.", ","), ",": _with_mark(",", r"\.")}
INFINITY = f"{_SIGN}(?i:inf|infinity)"
#: A code such as 007, which would lose something as a number.
PADDED = "0[0-9]+"
#: What programs write for a missing number. In a column of text these are values like any other.
MISSING_NUMBER = "(?i:na|n/a|-?nan|null|none|<na>|#n/a|nat)"

_POINT, _COMMA = re.compile(NUMBER["."]), re.compile(NUMBER[","])
_GAPS = re.compile(GAPS)


def marks_of(text: str) -> str:
    """The decimal marks under which the text is a number: none, one or both."""
    return "." * bool(_POINT.fullmatch(text)) + "," * bool(_COMMA.fullmatch(text))


def with_point(text: str, mark: str) -> str:
    """A number that was written with this decimal mark, as `float` reads it."""
    text = _GAPS.sub("", text).replace("−", "-")
    return text.replace(",", "") if mark == "." else text.replace(".", "").replace(",", ".")


def number_in(text: str) -> float | None:
    """The value of one text on its own, if it has just one: `1,234` has two."""
    marks = marks_of(text)
    if not marks or (len(marks) == 2 and "," in text):
        return None
    return float(with_point(text, marks[0]))
