"""Every number of a report as CSV, one observation to a row."""

import csv
import io
import re
from collections.abc import Sequence

from shiftaudit.render.common import tidy_rows, visible
from shiftaudit.views.blocks import Page

_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
# Where the list separator is a semicolon, a spreadsheet starts a new cell after each one.
_AFTER_SEMICOLON = re.compile(r"(?<=;)(?=[\s\"]*[=+\-@])")


def document(pages: Sequence[Page]) -> str:
    rows = tidy_rows(pages)
    columns = list({column: None for row in rows for column in row})
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_field, columns))
    writer.writerows([_field(row.get(column)) for column in columns] for row in rows)
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    return text.getvalue() if text.getvalue().isascii() else f"\ufeff{text.getvalue()}"


def _field(value: str | float | bool | None) -> str | float | None:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = _AFTER_SEMICOLON.sub("'", visible(value)) if ";" in value else visible(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
