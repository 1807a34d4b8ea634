"""Markdown that fits a pull-request comment: verdicts in view, evidence folded away."""

import re
from collections.abc import Sequence

from shiftaudit.render.common import (
    VERDICTS,
    cell_text,
    first_rows,
    gate_count,
    numeric_columns,
    shortened,
    shown_blocks,
    shown_gates,
    visible,
)
from shiftaudit.render.terminal.curves import curve_lines
from shiftaudit.render.terminal.screen import Screen
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import (
    Block,
    CurveChart,
    Facts,
    Heading,
    IntervalChart,
    Note,
    Page,
    Table,
)

#: GitHub refuses a comment of more than 65,536 characters.
MOST_CHARACTERS = 60_000
_MOST_ROWS = 15
_LONGEST_TEXT = 1_000
_SIGNS = {"good": "✅ ", "bad": "❌ ", "warn": "⚠️ "}

# An underscore inside a word marks nothing up, and names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]|(?<=\s)#(?=#*$)")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](\s|$))")
# Hosts make mentions, references, links and emoji of these even when they are escaped.
_HOST_MARKUP = re.compile(r"@(?=\w)|[#!](?=\d)|:(?=//|[a-z_+-][\w+-]*:)|\bwww(?=\.)")
_WORD_JOINER = "&#8288;"


def document(pages: Sequence[Page]) -> str:
    """If there is too much, evidence goes first, then the audits that did not fail."""
    by_need = sorted(range(len(pages)), key=lambda i: pages[i].verdict not in ("fail", "error"))
    room, parts = MOST_CHARACTERS, {}
    for index in by_need:
        if len(verdict := _verdict(pages[index])) <= room:
            parts[index] = verdict
            room -= len(verdict)
    cut = len(pages) - len(parts)
    for index in list(parts):
        if len(evidence := _evidence(pages[index], folded=len(pages) > 1)) <= room:
            parts[index] += evidence
            room -= len(evidence)
        else:
            cut += 1
    ending = f"_Cut to fit a comment: the details of {counted(cut, 'audit')}._\n\n" if cut else ""
    return "".join(parts[index] for index in sorted(parts)) + ending


def _text(text: str) -> str:
    text = shortened(visible(text).strip(), _LONGEST_TEXT)
    text = _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", text))
    return _HOST_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", text)


def _paragraphs(*parts: str) -> str:
    return "".join(f"{part}\n\n" for part in parts if part)


def _verdict(page: Page) -> str:
    word, tone = VERDICTS[page.verdict]
    title = f"{_SIGNS[tone]}{word}: {_text(page.title)}" if word else _text(page.title)
    gates = [
        f"- {_SIGNS['good' if gate.passed else 'bad']}**{_text(gate.name)}**: {_text(gate.reason)}"
        for gate in shown_gates(page)
    ]
    count = f" ({gate_count(page)})" if gate_count(page) else ""
    level = "##" if page.overview else "###"
    return _paragraphs(f"{level} {title}{count}", _text(page.headline), "\n".join(gates))


def _evidence(page: Page, *, folded: bool) -> str:
    blocks = _paragraphs(*map(_block, shown_blocks(page)))
    context = _paragraphs(_block(page.facts), "\n".join(f"- {_text(note)}" for note in page.notes))
    if page.overview:
        return blocks + context
    if folded:
        return _fold("Details", blocks + context)
    return blocks + _fold("What was read, and notes", context)


def _fold(summary: str, content: str) -> str:
    return content and f"<details><summary>{summary}</summary>\n\n{content}</details>\n\n"


def _block(block: Block) -> str:
    match block:
        case Heading():
            return f"#### {_text(block.text)}"
        case Note():
            return _SIGNS.get(block.tone, "") + _text(block.text)
        case Facts():
            return "\n".join(f"- **{_text(label)}**: {_text(text)}" for label, text in block.items)
        case Table():
            return _table(block)
        case IntervalChart():
            return _table(block.table)
        case CurveChart():
            drawing = "\n".join(line.rstrip() for line in curve_lines(block, Screen()))
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", drawing))])
            return drawing and f"{fence}text\n{drawing}\n{fence}"


def _table(table: Table) -> str:
    rows, rest = first_rows(table, _MOST_ROWS)
    if not rows:
        return ""
    lines = [
        [_text(name) for name in table.columns],
        ["--:" if numeric else ":--" for numeric in numeric_columns(table, rows)],
    ]
    for row in rows:
        first, *others = (_text(cell_text(cell)) for cell in row.cells)
        lines.append([_SIGNS.get(row.tone, "") + first, *others])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + (rest and f"\n\n… {rest}")
