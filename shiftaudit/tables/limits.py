"""Sizes far above real use. Past one, reading stops before memory runs out."""

MAX_COLUMNS = 50_000
#: Bytes in one row of a text file, and so in one cell.
MAX_ROW_BYTES = 16 * 2**20
#: A workbook is held whole in memory, empty cells and all.
MAX_WORKBOOK_BYTES = 256 * 2**20
MAX_SHEET_CELLS = 10_000_000
#: Rows above the header that are looked through to find it.
MAX_TITLE_ROWS = 100
