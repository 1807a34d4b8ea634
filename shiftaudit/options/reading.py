"""Options that say where the table is and how to read it."""

from shiftaudit.options.base import Options
from shiftaudit.options.kinds import Texts, Things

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
