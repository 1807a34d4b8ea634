"""Options that say where the table is and how to read it."""

from shiftaudit.options.base import Options
from shiftaudit.options.kinds import Text, Texts, Things

READING = "Reading the table"


class ReadOptions(Options):
    data: Things = Things(
        "The table: a file, several files to stack, a folder of Parquet parts, or - for stdin. "
        "Left out, it is the config's, or the one table here that has the named columns.",
        metavar="TABLE",
        positional=True,
        file="input",
    )
    where: Texts = Texts(
        "Keep only these rows, as in 'split=test and age>=18'.", metavar="RULE", panel=READING
    )
    names: Texts = Texts(
        "The columns of a file that has no header, joined by commas.",
        metavar="NAMES",
        panel=READING,
    )
    encoding: Text = Text(
        "The encoding of a text file that is not UTF-8, such as cp1252 or utf-16.",
        metavar="NAME",
        panel=READING,
    )
    file_column: Text = Text(
        "Add a column of this name that says which file each row came from.",
        metavar="NAME",
        panel=READING,
    )
    date_format: Text = Text(
        "How dates are written, as in '%d/%m/%Y %H:%M', where the column leaves it open.",
        metavar="FORMAT",
        panel=READING,
    )
    as_text: Texts = Texts(
        "Treat these columns as text, though they look like numbers.",
        metavar="COLUMNS",
        panel=READING,
    )

    @property
    def column_names(self) -> list[str]:
        """What `--names` gives: one list joined by commas, or a name at a time."""
        names = self.names[0].split(",") if len(self.names) == 1 else self.names
        return [name.strip() for name in names]
