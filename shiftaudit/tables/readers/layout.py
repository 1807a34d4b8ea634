"""Which separator a text file uses, and which of its lines is the header."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from shiftaudit.runtime.errors import InputError, counted
from shiftaudit.tables.limits import MAX_TITLE_ROWS
from shiftaudit.tables.numerals import marks_of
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
        if [cell.strip().casefold() for cell in rows[0][1][: len(names)]] == [
            text.casefold() for text in names
        ]:
            rows = rows[1:]
    else:
        ranked = [(_best_header(rows, wanted), d) for d, rows in samples.items()]
        (_, titles), delimiter = max(ranked, key=lambda entry: entry[0][0])
        header, rows = samples[delimiter][titles][1], samples[delimiter][titles + 1 :]
        filled = max((filled_width(cells) for _, cells in rows), default=0)
        header = header[: max(filled_width(header), min(filled, len(header)))]
    if not rows:
        raise InputError(f"{name} has a header but no rows. Check the step that writes it.")
    marks = {marks_of(cell.strip()) for _, cells in rows for cell in cells[:200]} & {".", ","}
    return Layout(
        delimiter=delimiter,
        header=tuple(header),
        width=max(len(header), len(rows[0][1])),
        skipped_lines=rows[0][0],
        titles=titles,
        decimal_mark=marks.pop() if len(marks) == 1 else None,
    )


def _best_header(rows: Rows, wanted: Collection[str]) -> tuple[tuple[float, ...], int]:
    """How well the best line under one separator does as a header, and which line that is."""
    widths = Counter(len(cells) for _, cells in rows)
    usual = Counter(filled_width(cells) for _, cells in rows[len(rows) // 2 :]).most_common(1)[0][0]
    best: tuple[tuple[float, ...], int] = ((-1,), 0)
    for index, (_, cells) in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        texts = {cell.strip().casefold() for cell in cells} - {""}
        named = sum(text in wanted for text in texts)
        # A title fills a cell or two; a header is about as wide as the rows below it.
        wide = filled_width(cells) >= usual and 2 * len(texts) >= usual and len(cells) > 1
        rank = (named, wide, -index, widths[len(cells)] * wide, len(cells))
        if rank > best[0]:
            best = rank, index
    return best


def _first_row(name: str, samples: dict[str, Rows], width: int) -> tuple[str, int]:
    """The separator that gives most rows a cell for each name, and the first such row."""
    fitting = {
        delimiter: [
            i for i, (_, cells) in enumerate(rows) if filled_width(cells) <= width <= len(cells)
        ]
        for delimiter, rows in samples.items()
    }
    delimiter = max(fitting, key=lambda d: len(fitting[d]))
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
