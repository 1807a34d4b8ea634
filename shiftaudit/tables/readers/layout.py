"""Which separator a text file uses, and which of its lines is the header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.tables.limits import MAX_TITLE_ROWS
from shiftaudit.tables.names import fold
from shiftaudit.tables.numerals import MISSING_NUMBER, marks_of
from shiftaudit.tables.readers.records import filled_width, records

DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 2 * MAX_TITLE_ROWS

Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True, slots=True)
class Layout:
    delimiter: str
    header: tuple[str, ...]
    #: Cells in a usual row, with any empty ones that trail the named columns.
    width: int
    #: Lines above the first row of data.
    skipped_lines: int
    #: Lines with text that are neither header nor data.
    titles: int
    #: The line that the header is on, counted from 0, if no row of data could be taken for it.
    header_line: int | None
    decimal_mark: str | None


def find_layout(
    name: str, head: str, delimiters: str, wanted: Collection[str], names: Sequence[str]
) -> Layout:
    """The header is the first line that names the most of `wanted`, which is case-folded."""
    samples = {d: list(islice(records(head, d), _SAMPLE_ROWS)) for d in delimiters}
    if not all(samples.values()):
        raise InputError(f"{name} is empty. Check the step that writes it.")
    if names:
        delimiter, first = _first_row(name, samples, len(names))
        rows, header, titles = samples[delimiter][first:], list(names), first
        if _is_header(rows, names):
            rows, titles = rows[1:], titles + 1
    else:
        best = {d: _best_header(rows, wanted) for d, rows in samples.items()}
        delimiter = max(best, key=lambda d: _delimiter_rank(samples[d], *best[d]))
        titles = best[delimiter][1]
        header, rows = samples[delimiter][titles][1], samples[delimiter][titles + 1 :]
        filled = max((filled_width(cells) for _, cells in rows), default=0)
        header = header[: max(filled_width(header), min(filled, len(header)))]
    if not rows and head.count('"') % 2:
        raise unclosed(f"{name}, line {samples[delimiter][-1][0] + 1}")
    if not rows:
        raise InputError(f"{name} has a header but no rows. Check the step that writes it.")
    unmistakable = (
        not names
        and len(header) > 1
        and not _has_number(header)
        and (_has_number(rows[0][1]) or len("".join(header)) > 10)
    )
    texts = {cell.strip() for _, cells in rows for cell in cells[:100]}
    # In a comma-separated file, "1,5" is more often a list than a number.
    marks = set(map(marks_of, texts)) & ({"."} if delimiter == "," else {".", ","})
    return Layout(
        delimiter=delimiter,
        header=tuple(header),
        width=max(len(header), len(rows[0][1])),
        skipped_lines=rows[0][0],
        titles=titles,
        header_line=samples[delimiter][titles][0] if unmistakable else None,
        decimal_mark=marks.pop() if len(marks) == 1 else None,
    )


def _best_header(rows: Rows, wanted: Collection[str]) -> tuple[tuple[int, bool, bool], int]:
    """How well the best line under one separator does as a header, and which line that is."""
    lines = [cells for _, cells in rows]
    usual = Counter(map(filled_width, lines[len(lines) // 2 :])).most_common(1)[0][0]
    best, best_index, in_data = (-1, False, False), 0, False
    for index, cells in enumerate(lines[: MAX_TITLE_ROWS + 1]):
        if in_data and len(cells) > 100:
            # No title is that wide, and looking through such rows is slow.
            break
        filled = sum(bool(cell.strip()) for cell in cells)
        full = filled_width(cells) >= usual
        # A title fills a cell or two; a header is about as wide as the rows below it.
        wide = usual > 1 and 2 * filled >= usual and (filled > 1 or full)
        words_only = not _has_number(cells)
        named = {column: text for column, text in enumerate(map(fold, cells)) if text in wanted}
        count = len(set(named.values()))
        # A cell of data may read `y` or `target` too, but then so do others of its column.
        if index and (not (count > 1 or words_only) or _recurs(named, cells, lines)):
            count = 0
        above_numbers = any(map(_has_number, lines[index + 1 : index + 2]))
        heads = words_only and not in_data and (full or above_numbers)
        rank = (count if wide or count > 1 else 0, wide, wide and heads)
        if rank > best:
            best, best_index = rank, index
        in_data |= wide and not words_only
    return best, best_index


def _delimiter_rank(rows: Rows, rank: tuple[int, bool, bool], index: int) -> tuple[float, ...]:
    header, below = rows[index][1], [cells for _, cells in rows[index + 1 :]]
    fitting = sum(filled_width(cells) <= len(header) <= len(cells) for cells in below)
    return *rank[:2], fitting / max(len(below), 1), rank[2], -index, len(header)


def _has_number(cells: list[str]) -> bool:
    return any(marks_of(cell.strip()) for cell in cells)


def _recurs(named: dict[int, str], cells: list[str], lines: list[list[str]]) -> bool:
    return bool(named) and all(
        any(
            column < len(other) and other != cells and fold(other[column]) == text
            for other in lines
        )
        for column, text in named.items()
    )


def _is_header(rows: Rows, names: Sequence[str]) -> bool:
    """Whether a file that is read with --names has a header all the same."""
    (_, first), *below = rows
    if list(map(fold, first[: len(names)])) == list(map(fold, names)):
        return True
    return (
        bool(below)
        and not _has_number(first)
        and any(
            cell.strip()[:1].isalpha()
            and not re.fullmatch(MISSING_NUMBER, cell.strip())
            and all(_has_number(cells[column : column + 1]) for _, cells in below)
            for column, cell in enumerate(first)
        )
    )


def _first_row(name: str, samples: dict[str, Rows], width: int) -> tuple[str, int]:
    """The separator that gives most rows a cell for each name, and the first such row."""
    fitting = {
        delimiter: [
            i for i, (_, cells) in enumerate(rows) if filled_width(cells) <= width <= len(cells)
        ]
        for delimiter, rows in samples.items()
    }
    # Decimal commas can make the count come right by chance, so a tie goes to another separator.
    delimiter = max(reversed(fitting), key=lambda d: len(fitting[d]))
    rows = samples[delimiter]
    if not fitting[delimiter] or 2 * len(fitting[delimiter]) < len(rows) - fitting[delimiter][0]:
        found = max(len(rows[-1][1]) for rows in samples.values())
        raise InputError(
            f"--names gives {counted(width, 'name')}, but the rows of {name} have "
            f"{counted(found, 'cell')}. Give one name for each column."
        )
    first = fitting[delimiter][0]
    while first < len(rows) - 1 and _is_title(rows[first][1], width):
        first += 1
    for above, cells in rows[:first]:
        if len(cells) > max(1, width // 2) and not _is_title(cells, width):
            raise ragged(f"{name}, line {above + 1}", len(cells), width)
    return delimiter, first


def _is_title(cells: list[str], width: int) -> bool:
    """One cell of words, padded with separators."""
    return width > 2 and filled_width(cells) == 1 and not marks_of(cells[0].strip())


def ragged(place: str, cells: int, width: int) -> InputError:
    remedy = (
        "Put quotes round any cell that holds the separator."
        if cells > width
        else "Complete or remove the row; if it is the last, the file may be cut short."
    )
    return InputError(
        f"{place}: the row has {counted(cells, 'cell')}, but there are {width:,} columns. {remedy}"
    )


def unclosed(place: str) -> InputError:
    return InputError(
        f"{place}: a quote opens here and is never closed. "
        'Close it, and write a quote inside a cell as "".'
    )
