"""The rows of delimited text: where they end, and what is in them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from shiftaudit.tables.limits import MAX_ROW_BYTES
from shiftaudit.tables.numerals import marks_of

_TOTAL = re.compile("(grand )?totals?:?|sum:?", re.IGNORECASE)

csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))


@dataclass(frozen=True, slots=True)
class Cut:
    """How much of some text is whole rows."""

    end: int
    #: Whether each quote opens or closes a cell, with no spaces outside it.
    regular: bool = True
    #: Where a quote opens that is never properly closed.
    unclosed: int | None = None


def whole_rows(text: bytes, delimiter: str, final: bool) -> Cut:
    """Find the last line end outside quotes. `final` says that no more text follows."""
    end = len(text) if final else _after_last_line(text, len(text))
    if text.find(b'"', 0, end) < 0:
        return Cut(end)
    data = np.frombuffer(text, np.uint8, end)
    quotes = np.flatnonzero(data == ord('"'))
    bounds = np.zeros(256, bool)
    bounds[list(f'{delimiter}"\r\n'.encode())] = True
    before = data.take(quotes[::2] - 1, mode="clip")
    after = data.take(quotes[1::2] + 1, mode="clip")
    if len(quotes) % 2 == 0 and bounds[before].all() and bounds[after].all():
        return Cut(end)
    return _cell_by_cell(text, end, delimiter, final)


def records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, after the number of lines above it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    above = 0
    for cells in reader:
        if "".join(cells).strip():
            yield above, cells
        above = reader.line_num


def filled_width(cells: list[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def without_blank_tail(text: bytes, delimiter: str) -> bytes:
    """Spreadsheets leave rows of separators under a table, which need no slow path."""
    end = len(text.rstrip(f"{delimiter} \t\r\n".encode()))
    line_end = text.find(b"\n", end)
    return text if line_end < 0 or not end else text[: line_end + 1]


def totals_start(text: bytes, delimiter: str) -> int | None:
    """Where the last row starts, if it is one of sums under a word that no other row has."""
    end = len(text.rstrip(f"{delimiter} \t\r\n".encode()))
    start = _after_last_line(text, end)
    _, cells = next(records(text[start:].decode(errors="replace"), delimiter), (0, []))
    word, *sums = [cell.strip() for cell in cells if cell.strip()] or [""]
    if not (start and _TOTAL.fullmatch(word) and sums and all(map(marks_of, sums))):
        return None
    return None if word.encode() in text[:start] else start


def may_have_blank_rows(text: bytes, delimiter: str) -> bool:
    """Whether a line holds only separators, spaces and quotes."""
    blank = f'{delimiter} \t"'.encode()
    data = np.frombuffer(text, np.uint8)
    is_blank = np.zeros(256, bool)
    is_blank[list(blank)] = True
    starts = np.append(0, np.flatnonzero(data[:-1] == ord("\n" if b"\n" in text else "\r")) + 1)
    for _ in range(4):
        starts = starts[is_blank[data.take(starts, mode="clip")]] + 1
        if not len(starts):
            return False
        if np.isin(data.take(starts, mode="clip"), (10, 13)).any():
            return True
    return re.search(b"[\r\n][" + re.escape(blank) + rb"]+(?:[\r\n]|\Z)", b"\n" + text) is not None


def _cell_by_cell(text: bytes, end: int, delimiter: str, final: bool) -> Cut:
    """For text where a quote may be an inch sign, follow a space, or run past the end."""
    edge = re.escape(delimiter).encode() + rb"\r\n"
    quoted = re.compile(rb'(?<![^%s])( *)"(?:[^"]++|"")*+("?)([^%s]*)' % (edge, edge))
    regular, outside, last_row = True, 0, 0
    for cell in quoted.finditer(text, 0, end):
        last_row = max(last_row, _after_last_line(text, cell.start(), outside))
        indent, closing, tail = cell.groups()
        if not closing and not final:
            return Cut(last_row, regular)
        # A lost closing quote takes the next cell's opening one for its own.
        if not closing or (tail.strip() and re.search(b"[%s]" % edge, cell[0])):
            return Cut(last_row, regular, unclosed=cell.start())
        regular &= not indent
        outside = cell.end()
    return Cut(end, regular)


def _after_last_line(text: bytes, end: int, start: int = 0) -> int:
    # A CR at the very end may be half of a CRLF.
    return (
        text.rfind(b"\n", start, end) + 1 or text.rfind(b"\r", start, min(end, len(text) - 1)) + 1
    )
