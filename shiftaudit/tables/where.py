"""Rules that pick rows, as `--where` takes them and as slices are printed. Never run as code."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shiftaudit.runtime.errors import InputError

MISSING, PRESENT = "is missing", "is not missing"

_QUOTED = r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`"""
_END = r"\s*(?:(?<=\s)and\s+(?=\S)|\Z)"
_CONDITION = re.compile(
    rf"""\s*(?P<column>{_QUOTED}|[^'"`=<>!\s][^=<>!]*?)"""
    rf"(?:\s+is\s+(?P<negated>not\s+)?missing"
    rf"""|\s*(?P<operator>(?>==|!=|<=|>=|=|<|>))\s*(?P<value>{_QUOTED}|[^'"`\s].*?))"""
    rf"{_END}",
    re.IGNORECASE | re.DOTALL,
)
_NEEDS_QUOTES = re.compile(r"""^$|^[\s'"`]|\s$|[=<>!&|\n]|\b(and|or|is)\b""", re.IGNORECASE)
_OTHER_JOIN = re.compile(r"\s(or|&&?|\|\|?)\s.*([=<>]|\sis\s)|\sand$|[^<>][<>=]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Condition:
    """`operator` is =, !=, <, <=, >, >=, MISSING or PRESENT; the last two have no value."""

    column: str
    operator: str
    value: str = ""

    def __str__(self) -> str:
        subject = f"{_quoted(self.column)} {self.operator}"
        return (
            subject if self.operator in (MISSING, PRESENT) else f"{subject} {_quoted(self.value)}"
        )


def print_rule(conditions: Iterable[Condition]) -> str:
    """Text that `parse_rule` reads back as the same conditions."""
    return " and ".join(map(str, conditions))


def parse_rule(text: str) -> list[Condition]:
    conditions: list[Condition] = []
    position = 0
    while position < len(text) or not conditions:
        match = _CONDITION.match(text, position)
        value = (match and match["value"]) or ""
        if not match or (value[:1] not in "'\"`" and _OTHER_JOIN.search(value)):
            raise InputError(
                f"Cannot read --where {text!r}. Write conditions such as split=test, age>=18 or "
                "site is missing, joined by 'and'. Put quotes round a name or a value that holds "
                "=, <, > or the word 'and'."
            )
        operator = match["operator"] or (PRESENT if match["negated"] else MISSING)
        column = _unquoted(match["column"])
        conditions.append(Condition(column, operator.replace("==", "="), _unquoted(value)))
        position = match.end()
    return conditions


def parse_rules(texts: Sequence[str]) -> list[Condition]:
    return [condition for text in texts for condition in parse_rule(text)]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _unquoted(text: str) -> str:
    quote = text[:1]
    return text[1:-1].replace(quote * 2, quote) if quote in ("'", '"', "`") else text
