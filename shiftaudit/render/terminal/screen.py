"""What a text stream can show: its width, its colours and its characters."""

import os
import re
import shutil
from dataclasses import dataclass
from typing import Self, TextIO

from shiftaudit.render.common import visible

_STYLES = {
    "good": "32",
    "warn": "33",
    "bad": "31",
    "muted": "2",
    "bold": "1",
    "good badge": "1;7;32",
    "bad badge": "1;7;31",
    "curve 0": "36",
    "curve 1": "35",
    "curve 2": "34",
    "curve 3": "33",
    "curve 4": "32",
}
#: Spaces, except those inside `p < 0.001`.
_BREAK = re.compile(r"(?<!\bp [<=])(?<!\bp) +|(?<=\bp) +(?![<=] )")
_DRAWING = "─│╭╮╰╯┤└┬┊╌░●◆▲■○←→✓✗•…"
_PLAIN = str.maketrans(
    dict(zip(_DRAWING, "-|..''+++:~.o#^=*<>+x*~", strict=True))
    | {"×": "x", "−": "-", "–": "-", "·": "-", "±": "+/-", "≥": ">=", "≤": "<="}
)


@dataclass(frozen=True, slots=True)
class Screen:
    width: int = 80
    colour: bool = False
    #: Set only for a stream that cannot take the drawing characters.
    narrow_encoding: str | None = None

    @classmethod
    def of(cls, stream: TextIO) -> Self:
        capable = stream.isatty() and os.environ.get("TERM") != "dumb"
        wanted = capable or os.environ.get("FORCE_COLOR", "") not in ("", "0")
        encoding = stream.encoding or "utf-8"
        return cls(
            width=min(120, max(40, shutil.get_terminal_size().columns)),
            colour=wanted and not os.environ.get("NO_COLOR"),
            narrow_encoding=encoding if b"?" in _DRAWING.encode(encoding, "replace") else None,
        )

    def paint(self, text: str, style: str) -> str:
        if not (self.colour and style in _STYLES and text.strip()):
            return text
        return f"\x1b[{_STYLES[style]}m{text}\x1b[0m"

    def encodable(self, text: str) -> str:
        if (encoding := self.narrow_encoding) is None:
            return text
        return text.translate(_PLAIN).encode(encoding, "backslashreplace").decode(encoding)

    def clean(self, text: str) -> str:
        """Text as it will be printed, so that it can be measured."""
        return self.encodable(visible(text))

    def paragraph(
        self, text: str, style: str = "plain", lead: str = "", indent: int = 0
    ) -> list[str]:
        """Wrapped lines; `lead`, which is `indent` columns wide, stands before the first."""
        lines = wrap(self.clean(text), self.width - indent)
        return [
            (lead if lead and not number else " " * indent) + self.paint(line, style)
            for number, line in enumerate(lines)
        ]


def width_of(text: str) -> int:
    """Columns taken: two for a Korean syllable, none for a combining accent."""
    if text.isascii() or text.translate(_PLAIN).isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def pad(text: str, width: int, *, right: bool = False) -> str:
    gap = " " * (width - width_of(text))
    return gap + text if right else text + gap


def wrap(text: str, width: int) -> list[str]:
    """Break at spaces, and inside a word only if it is wider than a line."""
    if width_of(text) <= width:
        return [text]
    lines: list[str] = []
    for word in _BREAK.split(text.strip()):
        if lines and width_of(lines[-1]) + 1 + width_of(word) <= width:
            lines[-1] += f" {word}"
        elif width_of(word) <= width:
            lines.append(word)
        else:
            from rich.cells import chop_cells

            lines.extend(chop_cells(word, width))
    return lines or [""]
