"""Options that say where the table is and how to read it."""

from collections.abc import Iterable, Mapping

from shiftaudit.options.base import Options
from shiftaudit.options.kinds import Pairs, Text, Texts, Things, several

READING = "Reading the table"


class _Encoding(Text):
    def check(self, given: object) -> str:
        name = super().check(given)
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise self.refuse(given, "the name of an encoding, such as cp1252") from None
        return name


class _DecimalMark(Text):
    def check(self, given: object) -> str:
        if given not in (".", ","):
            raise self.refuse(given, "'.' or ','")
        return super().check(given)


class _MissingMarks(Pairs):
    def split(self, given: object) -> Iterable[object]:
        if not isinstance(given, Mapping):
            return super().split(given)
        return [f"{column}={mark}" for column, marks in given.items() for mark in several(marks)]


class _Respellings(Pairs):
    def split(self, given: object) -> Iterable[object]:
        if not isinstance(given, Mapping):
            yield from super().split(given)
            return
        for name, new in given.items():
            if isinstance(new, Mapping):
                yield from (f"{name}: {rule}" for rule in self.split(new))
            else:
                yield f"{name} -> {new}"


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
    na: Pairs = _MissingMarks(
        "A value that means missing, such as ? or -200, or chol=0 for one column; repeatable.",
        metavar="VALUE",
        panel=READING,
    )
    relabel: Pairs = _Respellings(
        "Respell a label and prediction, as in '>50K. -> >50K', or a value of any column, "
        "as in 'site: N -> north'; repeatable.",
        metavar="OLD->NEW",
        panel=READING,
    )
    encoding: Text = _Encoding(
        "The encoding of a text file that is not UTF-8, such as cp1252 or utf-16.",
        metavar="NAME",
        panel=READING,
    )
    sheet: Text = Text("The sheet of an .xlsx, by name or number.", metavar="NAME", panel=READING)
    file_column: Text = Text(
        "Add a column of this name that says which file each row came from.",
        metavar="NAME",
        panel=READING,
    )
    decimal: Text = _DecimalMark(
        "The decimal mark, '.' or ',', where a column such as 1,234 leaves it open.",
        metavar="MARK",
        panel=READING,
    )
    date_format: Text = Text(
        "How dates are written, where the column leaves it open: '%d/%m/%Y %H:%M', "
        "or unix, unix-ms or excel for a count.",
        metavar="FORMAT",
        panel=READING,
    )
    as_text: Texts = Texts(
        "Take these features for categories, though they look like numbers.",
        metavar="COLUMNS",
        panel=READING,
    )

    @property
    def column_names(self) -> list[str]:
        """What `--names` gives: one list joined by commas, or a name at a time."""
        names = self.names[0].split(",") if len(self.names) == 1 else self.names
        return [name.strip() for name in names]
