"""What the options of every command have."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, dataclass_transform

from shiftaudit.options.guesses import instead_of
from shiftaudit.options.kinds import Count, Option, OptionalCount, Text, Texts
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.phrases import suggestion

OUTPUT = "Output and running"


@dataclass_transform(kw_only_default=True)
class _Declared:
    """Gives a class of `Option` fields a constructor that type checkers can read."""

    #: Inherited options that this command has no use for. They keep their defaults.
    withheld: ClassVar[tuple[str, ...]] = ()

    def __init__(self, *positional: object, **given: object) -> None:
        declared = self.declared()
        by_position = self.tables()
        if len(positional) > len(by_position):
            raise TypeError("Only tables are passed by position; give options by name.")
        given |= dict(zip(by_position, positional, strict=False))
        for name in given.keys() - declared.keys():
            hint = instead_of(name, declared) or suggestion(name, declared)
            raise InputError(f"There is no option {name!r}.{hint}")
        for name in declared:
            setattr(self, name, given.get(name))

    @classmethod
    def declared(cls) -> dict[str, Option[Any, Any]]:
        return {
            name: option
            for base in reversed(cls.__mro__)
            for name, option in vars(base).items()
            if isinstance(option, Option) and name not in cls.withheld
        }

    @classmethod
    def tables(cls) -> dict[str, Option[Any, Any]]:
        """The options that are given by position."""
        return {name: option for name, option in cls.declared().items() if option.positional}

    def replace(self, **changes: object) -> Self:
        return type(self)(**(vars(self) | changes))


class Options(_Declared):
    """A command's options. The docstring of a command's own class is its help."""

    #: The few options that most runs need, which `--help` shows first.
    essentials: ClassVar[tuple[str, ...]] = ()
    #: Command lines that `--help` shows.
    examples: ClassVar[tuple[str, ...]] = ()

    output: Texts = Texts(
        "Write the report here; repeatable. The extension picks the format: "
        ".json, .html, .md, .xml (JUnit) or .csv.",
        metavar="FILE",
        short="-o",
        panel=OUTPUT,
        file="output",
    )
    config: Text = Text(
        "Read defaults from this file, not from ./shiftaudit.toml or ./pyproject.toml.",
        metavar="FILE",
        panel=OUTPUT,
        file="input",
    )
    seed: Count = Count("Seed of every random draw.", default=0, minimum=0, panel=OUTPUT)
    jobs: OptionalCount = OptionalCount(
        "Cores to use; all by default. Never changes the numbers.", minimum=1, panel=OUTPUT
    )

    @classmethod
    def layered(cls, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Self:
        """What the user gave, over the config's defaults."""
        return cls(**{**defaults, **given})

    @property
    def workers(self) -> Workers:
        return Workers(self.jobs)

    @property
    def named_columns(self) -> list[str]:
        """Every column that an option names, as typed: `a,b` may be one column or two."""
        names: list[str] = []
        for name, option in self.declared().items():
            given = getattr(self, name)
            if option.metavar in ("COLUMN", "COLUMNS") and given:
                names.extend(given if option.repeatable else [given])
        return names

    def refuse(self, names: Iterable[str], why: str) -> None:
        """Raise if any of these options was given, where it would otherwise be ignored."""
        for name in names:
            option, value = self.declared()[name], getattr(self, name)
            default = option.read(None)
            if type(value) is not type(default) or value != default:
                raise InputError(f"{option.flag} {why}")

    def files(self, kind: Literal["input", "output"]) -> Iterator[tuple[str, Path]]:
        """The paths that the options name for reading or for writing, each with its flag."""
        for name, option in self.declared().items():
            given = getattr(self, name)
            for item in () if option.file != kind else given if option.repeatable else [given]:
                if isinstance(item, str | os.PathLike):
                    text = os.fspath(item)
                    path = text.partition("=")[2] if option.metavar == "NAME=FILE" else text
                    yield "the table" if option.positional else option.flag, Path(path)


class SchedulerOptions(Options):
    """For commands whose work can go to a Dask cluster."""

    scheduler: Text = Text(
        "Send the work to the Dask cluster at this address.", metavar="ADDRESS", panel=OUTPUT
    )

    @property
    def workers(self) -> Workers:
        return Workers(self.jobs, self.scheduler)


class RowOutputOptions(Options):
    """For commands that have something to say of each row."""

    write_rows: Text = Text(
        "Write the per-row results here, as .csv or .parquet.",
        metavar="FILE",
        panel=OUTPUT,
        file="output",
    )
