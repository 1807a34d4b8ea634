"""The way in for every command: open a table, find its columns, then read it whole or in parts."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.phrases import listing, suggestion
from shiftaudit.tables.assembly import Assembly, load_run, scan_files, scan_loaded
from shiftaudit.tables.cells import contiguous
from shiftaudit.tables.gap_codes import gap_code_notes
from shiftaudit.tables.marks import read_marks
from shiftaudit.tables.members import Member, open_members
from shiftaudit.tables.names import Names
from shiftaudit.tables.numerals import marks_of
from shiftaudit.tables.origins import Origin
from shiftaudit.tables.readers.base import Pending
from shiftaudit.tables.readers.opening import check_options_apply
from shiftaudit.tables.table import Table
from shiftaudit.tables.where import parse_rules, print_rule


def open_source(
    options: ReadOptions, data: Sequence[object] | None = None, *, like: Sequence[str] = ()
) -> "Source":
    """Open `data`, or else the options' own table.

    Columns take the spelling of those in `like`, another table's, if only letter case differs.
    """
    is_only = data is None
    data = options.data if data is None else data
    if not data:
        raise InputError("No table was named. Give its path after the command.")
    members = open_members(data, options)
    paths = [os.fspath(given) for given in data if isinstance(given, str | os.PathLike)]
    check_options_apply([*paths, *(str(path) for _, path in options.files("input"))], options)
    first = data[0]
    name = os.fspath(first) if isinstance(first, str | os.PathLike) else members[0].reader.name
    name = "stdin" if name == "-" else name
    if len(data) > 1:
        name = f"{name} and {len(data) - 1} more"
    return Source(name, members, options, is_only, like)


def header_hint(names: Sequence[str]) -> str:
    """For the end of a message, where the names look like a row of data."""
    is_data = 3 * sum(bool(marks_of(text)) for text in names) >= len(names)
    return " If the file has no header, name its columns with --names." if is_data else ""


class Source:
    """A table whose header is known and whose rows are yet to be read."""

    def __init__(
        self,
        name: str,
        members: Sequence[Member],
        options: ReadOptions,
        is_only: bool,
        like: Sequence[str],
    ) -> None:
        """Unless this `is_only` table of the run, it may lack a column that `--na` names."""
        self.name, self._members, self._options, self._is_only = name, members, options, is_only
        self._notes: list[str] = []
        own, others = members[0].names, Names(like)
        spelt = {n: n for n in own.all if all(m.names.find(n) for m in members[1:])}
        spelt |= {n: others.find(n) or n for n in spelt if len(own.alike(n)) == 1}
        self._names = Names(list(spelt.values()))
        self.names = self._names.all
        self._note_unshared()
        self._conditions = [
            replace(condition, column=self.resolve(condition.column, "--where"))
            for condition in parse_rules(options.where)
        ]
        self._marks = read_marks(options, self._names, self._resolve_setting)
        textual = [
            n for text in options.as_text for n in ([text] if self.find(text) else text.split(","))
        ]
        self._origin = Origin(
            name=name,
            files=[member.reader.name for member in members],
            decimal_marks=[options.decimal or member.reader.decimal_mark for member in members],
            decimal_given=options.decimal is not None,
            scan=partial(scan_files, members, self._marks),
            categorical={spelt.get(n, n): kind for n, kind in members[0].categorical.items()},
            textual=frozenset(
                filter(None, (self._resolve_setting(n, "--as-text") for n in textual))
            ),
            date_format=options.date_format,
        )

    @property
    def notes(self) -> list[str]:
        """What reading passed over. Complete once the rows have been read."""
        read = [note for member in self._members for note in member.reader.notes]
        return [*read, *self._notes, *gap_code_notes(self._origin.gap_codes)]

    def find(self, name: str) -> str | None:
        return self._names.find(name)

    def resolve(self, name: str, flag: str) -> str:
        if (found := self.find(name)) is not None:
            return found
        lacking = next((m for m in self._members if not m.names.find(name)), self._members[0])
        where, names = lacking.reader.name, lacking.names.all
        if alike := lacking.names.alike(name):
            raise InputError(f"{flag} {name}: {where} has {listing(alike)}. Give one exactly.")
        hint = suggestion(name, names, or_list=True)
        raise InputError(f"{flag}: {where} has no column {name!r}.{hint}{header_hint(names)}")

    def resolve_list(self, text: str, flag: str) -> list[str]:
        """The columns in `a,b`. A column whose own name holds the comma wins over the split."""
        pieces, columns = text.split(","), []
        while pieces:
            count = next(
                (n for n in range(min(len(pieces), 20), 1, -1) if self.find(",".join(pieces[:n]))),
                1,
            )
            columns.append(self.resolve(",".join(pieces[:count]).strip(), flag))
            del pieces[:count]
        return columns

    def read(self, columns: Sequence[str] | None = None) -> Table:
        """Every row that --where keeps."""
        assembly = self._assembly(self.names if columns is None else columns)
        loaded = Workers(self._options.jobs).stream(load_run, self._runs(assembly.needed))
        whole, spans = assembly.joined([block for run in loaded for block in run])
        self.require_rows(sum(span.rows for span in spans), filtered=False)
        for name in whole:
            whole[name] = contiguous(whole[name])
        origin = replace(assembly.origin, scan=partial(scan_loaded, whole, spans))
        table = replace(assembly, origin=origin).table(whole, spans)
        self.require_rows(table.rows)
        return table

    def parts(self, columns: Sequence[str]) -> Iterator[Callable[[], Table]]:
        """The same rows in bounded memory. Calling a part decodes it, on any thread or machine."""
        assembly = self._assembly(columns)
        runs = self._runs(assembly.needed)
        first = next(runs, [])
        self.require_rows(len(first), filtered=False)
        yield partial(assembly.load, first)
        del first
        for run in runs:
            yield partial(assembly.load, run)

    def require_rows(self, rows: int, filtered: bool = True) -> None:
        """Refuse a table with nothing in it. A caller of `parts` passes the sum of their rows."""
        if rows:
            return
        if not (filtered and self._conditions):
            raise InputError(f"{self.name} has no rows. Check the step that writes it.")
        column = self._conditions[0].column
        first = Assembly(self._origin, [column], [column], []).load(next(self._runs([column])))
        values = [value for value in first.categories(column).values if value is not None]
        raise InputError(
            f"No row of {self.name} meets --where {print_rule(self._conditions)!r}. "
            f"Column {column!r} holds {listing(values) or 'nothing'}."
        )

    def _resolve_setting(self, name: str, flag: str) -> str | None:
        if self._is_only or self.find(name):
            return self.resolve(name, flag)
        self._notes.append(f"{flag} leaves {self.name} as it is: it has no column {name!r}.")
        return None

    def _assembly(self, columns: Sequence[str]) -> Assembly:
        wanted = [name for text in columns for name in self.resolve_list(text, "Cannot read")]
        needed = [*wanted, *(condition.column for condition in self._conditions)]
        return Assembly(self._origin, list(dict.fromkeys(needed)), wanted, self._conditions)

    def _runs(self, columns: Sequence[str]) -> Iterator[list[tuple[int, Pending]]]:
        """Blocks in runs of about a part, each with the number of its file."""
        run, share = [], 0.0
        for file, member in enumerate(self._members):
            for pending in member.blocks(columns, self._marks):
                run.append((file, pending))
                share += pending.share
                if share >= 1:
                    yield run
                    run, share = [], 0.0
        if run:
            yield run

    def _note_unshared(self) -> None:
        every = dict.fromkeys(name for member in self._members for name in member.names.all)
        if unshared := [name for name in every if not self._names.alike(name)]:
            self._notes.append(f"Left out, as some of the files lack them: {listing(unshared)}.")
