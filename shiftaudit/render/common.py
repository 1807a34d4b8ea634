"""What every format does alike: showing unprintable text, cutting lists, stating the verdict."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from shiftaudit.results.record import Gate
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import (
    Block,
    Cell,
    CurveChart,
    Heading,
    Page,
    Row,
    Table,
    TidyRow,
    Tone,
)

# Controls, line and paragraph separators, direction overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)

VERDICTS: dict[str, tuple[str, Tone]] = {
    "pass": ("PASS", "good"),
    "fail": ("FAIL", "bad"),
    "error": ("ERROR", "bad"),
    "none": ("", "plain"),
}


def visible(text: str) -> str:
    r"""Spell out the characters that would act instead of showing: `\n`, `\x1b`."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def cell_text(cell: str | Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def numeric_columns(table: Table, rows: Sequence[Row]) -> list[bool]:
    return [
        any(isinstance(row.cells[column], Cell) for row in rows)
        for column in range(len(table.columns))
    ]


def first_rows(table: Table, limit: int) -> tuple[Sequence[Row], str]:
    """The rows that there is room for, and `and 12 more groups` if there are others."""
    rows = table.rows[:limit]
    return rows, and_more(len(table.rows) - len(rows) + table.more, table.noun)


def and_more(count: int, noun: str) -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"(s|x|ch)$", r"\1e", noun)) + "s"
    return f"and {counted(count, f'more {noun}', f'more {plural}')}" if count else ""


def gate_count(page: Page) -> str:
    """`1 of 3 gates failed`, or nothing where no gate was set or an audit could not run."""
    if not page.gates or page.verdict == "error":
        return ""
    failed = sum(not gate.passed for gate in page.gates)
    total = counted(len(page.gates), "gate")
    if 0 < failed < len(page.gates):
        return f"{failed} of {total} failed"
    return f"{total} {'failed' if failed else 'held'}"


def shown_gates(page: Page) -> list[Gate]:
    """Failures first. An overview leaves the gates that held to each audit's own page."""
    gates = sorted(page.gates, key=lambda gate: gate.passed)
    return [gate for gate in gates if not (gate.passed and page.overview)]


def tidy_rows(pages: Sequence[Page]) -> list[TidyRow]:
    if not pages[0].overview:
        return [row for page in pages for row in page.tidy()]
    return [{"audit": page.title} | row for page in pages for row in page.tidy()]


def shown_blocks(page: Page) -> list[Block]:
    """The blocks of a short format: no page-only chart, and no heading with nothing under it."""
    blocks = [b for b in page.blocks if not isinstance(b, CurveChart) or b.essential]
    return [
        block
        for block, following in zip_longest(blocks, blocks[1:])
        if not (isinstance(block, Heading) and isinstance(following, Heading | None))
    ]
