"""Pages as text for a terminal or a CI log."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TextIO

from shiftaudit.render.common import VERDICTS, gate_count, shown_blocks, shown_gates
from shiftaudit.render.terminal.curves import curve_lines
from shiftaudit.render.terminal.screen import Screen, pad, width_of
from shiftaudit.render.terminal.tables import SIGNS, table_lines
from shiftaudit.results.record import Gate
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

#: Past this many lines the verdict has scrolled away, so a failure is said again at the end.
_SCREENFUL = 40


def show(pages: Sequence[Page], stream: TextIO) -> None:
    stream.write(_text(pages, Screen.of(stream)))


def as_text(pages: Sequence[Page]) -> str:
    """80 columns and no colour, whatever the terminal."""
    return _text(pages, Screen())


def _text(pages: Sequence[Page], screen: Screen) -> str:
    lines: list[str] = []
    for page in _worth_reading(pages):
        if lines:
            lines += ["", screen.paint("─" * screen.width, "muted")]
        lines += _page(page, screen)
    if len(lines) > _SCREENFUL and pages[0].verdict in ("fail", "error"):
        failed = [gate for gate in pages[0].gates if not gate.passed]
        lines += ["", *_title(pages[0], screen), *_gates(failed, screen)]
    return screen.encodable("".join(f"{line.rstrip()}\n" for line in lines))


def _worth_reading(pages: Sequence[Page]) -> Sequence[Page]:
    """Under an overview, which has said why an audit could not run, one that passed is brief."""
    if not pages[0].overview:
        return pages
    overview, *audits = pages
    shown = [overview]
    for page in audits:
        if page.verdict == "pass" and len(audits) > 1:
            warnings = [b for b in page.blocks if isinstance(b, Note) and b.tone in ("warn", "bad")]
            shown.append(replace(page, blocks=warnings))
        elif page.verdict != "error":
            shown.append(page)
    return shown


def _title(page: Page, screen: Screen) -> list[str]:
    word, tone = VERDICTS[page.verdict]
    if not word:
        return screen.paragraph(page.title, "bold")
    badge = screen.paint(f" {word} ", f"{tone} badge") if screen.colour else word
    title = f"{page.title} ({gate_count(page)})" if gate_count(page) else page.title
    return screen.paragraph(title, "bold", f"{badge}  ", len(word) + 2 + 2 * screen.colour)


def _gates(gates: Sequence[Gate], screen: Screen) -> list[str]:
    lines: list[str] = []
    for gate in gates:
        tone = "good" if gate.passed else "bad"
        lead = f"{screen.paint(SIGNS[tone], tone)} "
        lines += screen.paragraph(f"{gate.name}: {gate.reason}", lead=lead, indent=2)
    return lines


def _page(page: Page, screen: Screen) -> list[str]:
    lines = _title(page, screen) + screen.paragraph(page.headline, page.tone)
    for part in (_gates(shown_gates(page), screen), _block(page.facts, screen)):
        lines += ["", *part] if part else []

    after_heading = False
    for block in shown_blocks(page):
        if drawn := _block(block, screen):
            lines += drawn if after_heading else ["", *drawn]
        after_heading = isinstance(block, Heading)

    lines += [""] if page.notes else []
    for note in page.notes:
        lines += screen.paragraph(note, lead=f"{screen.paint('•', 'muted')} ", indent=2)
    return lines


def _block(block: Block, screen: Screen) -> list[str]:
    match block:
        case Heading():
            return screen.paragraph(block.text, "bold")
        case Note(tone="bad" | "warn"):
            lead = f"{screen.paint(SIGNS[block.tone], block.tone)} "
            return screen.paragraph(block.text, block.tone, lead, indent=2)
        case Note():
            return screen.paragraph(block.text, block.tone)
        case Facts():
            return _facts(block, screen)
        case Table():
            return table_lines(block, screen)
        case IntervalChart():
            return table_lines(block.table, screen, block)
        case CurveChart():
            return curve_lines(block, screen)


def _facts(facts: Facts, screen: Screen) -> list[str]:
    labels = [screen.clean(label) for label, _ in facts.items]
    indent = min(max(map(width_of, labels), default=0), screen.width // 3) + 2
    lines: list[str] = []
    for label, (_, text) in zip(labels, facts.items, strict=True):
        if width_of(label) + 2 > indent:
            lines += screen.paragraph(label, "muted")
            label = ""
        lines += screen.paragraph(
            text, lead=screen.paint(pad(label, indent), "muted"), indent=indent
        )
    return lines
