"""CSV and its kin. Every cell is read as text, since only its role can say what it means."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, pairwise

import pyarrow as pa
from pyarrow import csv as arrow_csv

from shiftaudit.runtime.phrases import counted
from shiftaudit.tables.limits import MAX_ROW_BYTES
from shiftaudit.tables.readers.base import PART_ROWS, Block, Pending, Reader, check_width
from shiftaudit.tables.readers.layout import DELIMITERS, find_layout, ragged, unclosed
from shiftaudit.tables.readers.records import (
    filled_width,
    may_have_blank_rows,
    records,
    totals_start,
    whole_rows,
    without_blank_tail,
)
from shiftaudit.tables.readers.streams import TextFile, is_clean_text, line_ends

_HEAD_BYTES = 2**16
_MAX_CHUNK_BYTES = 2**23
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")


class DelimitedReader(Reader):
    columnar = False

    def __init__(
        self,
        file: TextFile,
        wanted: Collection[str],
        names: Sequence[str],
        delimiters: str = DELIMITERS,
    ) -> None:
        head = _head(file)
        self._file = file
        self._layout = find_layout(file.name, file.text_of(head, 1), delimiters, wanted, names)
        check_width(file.name, self._layout.width)
        above = [line[0] for line in islice(_LINE.finditer(head), self._layout.skipped_lines)]
        self._start = sum(map(len, above))
        line = self._layout.header_line
        #: Files that were joined with `cat` have their header again further down.
        self._header_text = None if line is None else above[line].strip()
        row_bytes = len(head) // (line_ends(head) + 1) + 1
        self._chunk_bytes = min(row_bytes * PART_ROWS, _MAX_CHUNK_BYTES)
        self.decimal_mark = self._layout.decimal_mark
        self.identity = file, self._layout
        skipped = counted(self._layout.titles, "line")
        notes = (
            [f"Skipped {skipped} above the table in {file.name}."] if self._layout.titles else []
        )
        super().__init__(file.name, self._layout.header, notes)

    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        for number, (chunk, regular) in enumerate(self._chunks()):
            load = partial(self._load, chunk, number, regular, indices)
            yield Pending(load, 2 * len(chunk) / self._chunk_bytes)

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def _chunks(self) -> Iterator[tuple[bytes, bool]]:
        """The rows in chunks, each with whether Arrow reads its quotes as they were meant."""
        rest, skip, count = b"", self._start, 0
        for piece, following in pairwise(chain(self._file.chunks(self._chunk_bytes), [None])):
            text = rest + (piece or b"")[skip:]
            skip, final = max(0, skip - len(piece or b"")), following is None
            cut = whole_rows(text, self._layout.delimiter, final)
            if cut.unclosed is not None:
                line = self._first_line(count) + line_ends(text[: cut.unclosed])
                raise unclosed(self.place(line))
            rest = text[cut.end :]
            if len(rest) > MAX_ROW_BYTES:
                raise self._file.overlong(self._first_line(count) + line_ends(text[: cut.end]))
            text = self._without_totals(text) if final else text[: cut.end]
            if text:
                yield text, cut.regular
                count += 1

    def _without_totals(self, text: bytes) -> bytes:
        start = totals_start(text, self._layout.delimiter)
        note = f"Skipped the row of totals at the foot of {self.name}."
        if start is not None and note not in self.notes:
            self.notes.append(note)
        return text[:start]

    def _load(self, chunk: bytes, number: int, regular: bool, indices: Sequence[int]) -> Block:
        if not is_clean_text(chunk):
            self._file.text_of(chunk, self._first_line(number))
        chunk = without_blank_tail(chunk, self._layout.delimiter)
        table, named = None, len(self.header)
        repeats = self._header_text is not None and self._header_text in chunk
        if regular and not repeats and not may_have_blank_rows(chunk, self._layout.delimiter):
            with suppress(pa.ArrowInvalid):
                table = self._parse(chunk, indices, self._layout.width)
        trailing = [] if table is None else table.columns[len(indices) or 1 :]
        if table is None or any(column.null_count < len(column) for column in trailing):
            table = self._parse(self._rewritten(chunk, number), indices, named)
        return Block(table.columns[: len(indices)], table.num_rows, partial(self._locate, number))

    def _parse(self, chunk: bytes, indices: Sequence[int], width: int) -> pa.Table:
        """The wanted columns, then the unnamed ones that should be empty."""
        wanted = [str(index) for index in [*(indices or [0]), *range(len(self.header), width)]]
        return arrow_csv.read_csv(
            pa.BufferReader(chunk),
            arrow_csv.ReadOptions(
                column_names=[str(index) for index in range(width)],
                use_threads=False,
                block_size=len(chunk) + 1,
            ),
            arrow_csv.ParseOptions(delimiter=self._layout.delimiter, newlines_in_values=True),
            arrow_csv.ConvertOptions(
                include_columns=wanted,
                column_types=dict.fromkeys(wanted, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )

    def _rewritten(self, chunk: bytes, number: int) -> bytes:
        """The same rows in the strict form that Arrow takes, or the reason that there is none."""
        width, strict = len(self.header), io.StringIO()
        writer = csv.writer(strict, delimiter=self._layout.delimiter)
        for above, cells in self._rows(chunk):
            if len(cells) != width and not filled_width(cells) <= width <= len(cells):
                raise ragged(self.place(self._first_line(number) + above), len(cells), width)
            writer.writerow(cells[:width])
        return strict.getvalue().encode() + b"\n"

    def _rows(self, chunk: bytes) -> Iterator[tuple[int, list[str]]]:
        header = list(self._layout.header) if self._header_text else None
        text = chunk.decode().replace("\n\ufeff", "\n")
        rows = records(text, self._layout.delimiter)
        return (row for row in rows if row[1][: len(self.header)] != header)

    def _first_line(self, number: int) -> int:
        """Lines are counted only for a message, by reading the file again."""
        earlier = sum(line_ends(chunk) for chunk, _ in islice(self._chunks(), number))
        return self._layout.skipped_lines + earlier + 1

    def _locate(self, number: int, row: int) -> str:
        chunk, _ = next(islice(self._chunks(), number, None))
        above, _ = next(islice(self._rows(chunk), row, None), (0, []))
        return self.place(self._first_line(number) + above)


def _head(file: TextFile) -> bytes:
    """Enough whole lines to find the header in."""
    text, lines = bytearray(), 0
    for chunk in file.chunks(_HEAD_BYTES):
        text += chunk
        lines += chunk.count(b"\n") or chunk.count(b"\r")
        if len(text) > MAX_ROW_BYTES and lines < 2:
            raise file.overlong(lines + 1)
        if len(text) > MAX_ROW_BYTES or (len(text) > _HEAD_BYTES and lines > 20):
            del text[max(text.rfind(b"\n"), text.rfind(b"\r")) + 1 :]
            break
    first = text[: max(0, text.find(b"\n"))].partition(b"\r")[0]
    check_width(file.name, max(first.count(mark.encode()) for mark in DELIMITERS) + 1)
    return bytes(text)
