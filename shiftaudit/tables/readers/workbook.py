"""Excel workbooks. A sheet has title rows and blank ones as a CSV does, so it is read as one."""

import csv
import io
import re
import zipfile
import zlib
from array import array
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion
from shiftaudit.tables.limits import MAX_SHEET_CELLS, MAX_TITLE_ROWS, MAX_WORKBOOK_BYTES
from shiftaudit.tables.names import Names, fold
from shiftaudit.tables.readers.base import damaged, decoding
from shiftaudit.tables.readers.delimited import DelimitedReader
from shiftaudit.tables.readers.sharing import shared
from shiftaudit.tables.readers.streams import TextFile, line_ends

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
_SMALLER = "Save the sheet as CSV or Parquet, which have no such limit."


class SheetReader(DelimitedReader):
    def __init__(
        self,
        name: str,
        path: Path,
        sheet: str | None,
        wanted: Collection[str],
        names: Sequence[str],
    ) -> None:
        try:
            with decoding(name, "an .xlsx workbook"):
                workbook = shared((path, "workbook"), partial(_open, name, path))
                title, notes = _choose(name, workbook, sheet, wanted)
                text, self._lines = shared(
                    (path, "sheet", title), partial(_as_csv, workbook, title)
                )
        except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise damaged(name, "an .xlsx workbook", error) from None
        super().__init__(TextFile(name, text), wanted, names, delimiters=",")
        self.notes = [*notes, *self.notes]
        self.decimal_mark = "."

    def place(self, line: int) -> str:
        return f"{self.name}, row {bisect_right(self._lines, line)}"


def _as_csv(workbook: CalamineWorkbook, title: str) -> tuple[bytes, Sequence[int]]:
    """A sheet as text, and the line of it on which each of its rows starts."""
    text, buffer, lines = io.BytesIO(), io.StringIO(), array("q", [1])
    writer = csv.writer(buffer)
    for row in _rows(workbook, title):
        writer.writerow([_cell(value) for value in row])
        written = buffer.getvalue().encode()
        buffer.seek(buffer.truncate(0))
        lines.append(lines[-1] + line_ends(written))
        text.write(written)
    return text.getvalue(), lines


def _rows(workbook: CalamineWorkbook, title: str) -> Iterator[Sequence[object]]:
    """A cell that is merged down several rows, as a group's name often is, counts for each."""
    sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
    if sheet.start is None:
        return
    merges: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and 0 <= left - sheet.start[1] < sheet.width:
            merges.setdefault(top, []).append((left - sheet.start[1], bottom))
    carried: dict[int, tuple[Any, int]] = {}
    for number, row in enumerate(sheet.iter_rows()):
        for column, (value, bottom) in carried.items():
            if number <= bottom:
                row[column] = value
        carried |= {column: (row[column], bottom) for column, bottom in merges.get(number, ())}
        yield row


def _cell(value: object) -> object:
    """Excel holds every number as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _choose(
    name: str, workbook: CalamineWorkbook, given: str | None, wanted: Collection[str]
) -> tuple[str, list[str]]:
    """The sheet that was asked for, or the one that names the most of the wanted columns."""
    titles = workbook.sheet_names
    if given is not None:
        numbered = {str(number): title for number, title in enumerate(titles, 1)}
        if title := Names(titles).find(given) or numbered.get(given):
            return title, []
        hint = suggestion(given, titles, or_list=True)
        raise InputError(f"--sheet: {name} has no sheet {given!r}.{hint}")
    shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if len(shown) == 1:
        return shown[0], []
    named = {title: _named(_rows(workbook, title), wanted) for title in shown}
    best = [title for title, count in named.items() if count == max(named.values())]
    if len(best) != 1:
        raise InputError(f"{name} has several sheets: {listing(best)}. Pick one with --sheet.")
    return best[0], [f"Read the sheet {best[0]!r} of {name}."]


def _named(rows: Iterable[Sequence[object]], wanted: Collection[str]) -> int:
    """The most wanted columns that one of the first rows names; -1 for an empty sheet."""
    texts = ({fold(str(cell)) for cell in row} for row in islice(rows, MAX_TITLE_ROWS + 1))
    return max((sum(text in wanted for text in row) for row in texts), default=-1)


def _open(name: str, path: Path) -> CalamineWorkbook:
    _check_size(name, path)
    with path.open("rb") as stream:
        return CalamineWorkbook.from_filelike(stream)


def _check_size(name: str, path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{name} is a zip archive, but no .xlsx. Unpack it, or save it as CSV."
            )
        parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        if (size := sum(part.file_size for part in parts)) > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{name} unpacks to {size // 2**20:,} MB, and the limit is "
                f"{MAX_WORKBOOK_BYTES // 2**20} MB. {_SMALLER}"
            )
        for part in parts:
            letters, rows = "A", 1
            with archive.open(part) as stream:
                while text := stream.read(2**22):
                    cells = _FILLED_CELL.findall(text)
                    columns = {letters, *(column.decode() for column in {c for c, _ in cells})}
                    letters = max(columns, key=_column_number)
                    rows = max(rows, int(cells[-1][1])) if cells else rows
            if rows * _column_number(letters) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches {letters}{rows}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells. Clear any stray cell far below it. {_SMALLER}"
                )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
