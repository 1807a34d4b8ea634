"""The kinds of option. Each checks and normalises what the user gave, wherever they gave it."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar, overload

from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion

Given = TypeVar("Given")
Value = TypeVar("Value")
Scalar: TypeAlias = str | int | float | os.PathLike[str]


@dataclass(eq=False)
class Option(Generic[Given, Value]):
    """A field of an options class: it accepts `Given`, and reads back as `Value`."""

    help: str
    _name = ""
    default: Any = None
    metavar: str | None = None
    short: str | None = None
    #: The `--help` panel. A command's `essentials` are lifted out of theirs to the top.
    panel: str = "More options"
    #: Marks a path, which is relative to the config that gives it. No output replaces an input.
    file: Literal["input", "output"] | None = None
    positional: bool = False
    choices: Sequence[str] = ()
    minimum: float | None = None
    maximum: float | None = None

    #: What the command line's parser should hand over.
    parsed_as: ClassVar[type] = str
    repeatable: ClassVar[bool] = False

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @property
    def flag(self) -> str:
        return "--" + self._name.rstrip("_").replace("_", "-")

    @overload
    def __get__(self, options: None, owner: type) -> Self: ...
    @overload
    def __get__(self, options: object, owner: type) -> Value: ...
    def __get__(self, options: object, owner: type) -> Self | Value:
        if options is None:
            return self
        value: Value = vars(options)[self._name] if self._name in vars(options) else self.read(None)
        return value

    def __set__(self, options: object, given: Given | None) -> None:
        vars(options)[self._name] = self.read(given)

    def read(self, given: object) -> Any:
        given = self.default if given is None else given
        if self.repeatable:
            return tuple(map(self._read_one, self.split(given)))
        return None if given is None else self._read_one(given)

    def _read_one(self, given: object) -> object:
        """No shell expands the `~` in a config or a Python call."""
        value = self.check(given)
        is_home = self.file and isinstance(value, str | os.PathLike) and str(value).startswith("~")
        return os.path.expanduser(str(value)) if is_home else value  # noqa: PTH111 (it may raise)

    def split(self, given: object) -> Iterable[object]:
        if given is None:
            return ()
        return several(given)

    def check(self, given: object) -> object:
        return given

    def refuse(self, given: object, wanted: str) -> InputError:
        shown = f"a {type(given).__name__}" if _is_array(given) else repr(given)
        return InputError(f"{self.flag} takes {wanted}, not {shown}.")


def _is_array(given: object) -> bool:
    return bool(getattr(given, "shape", ()))


class _Textual(Option[Given, Value]):
    def check(self, given: object) -> str:
        if not isinstance(given, str | Real | os.PathLike) and getattr(given, "shape", None) != ():
            names_column = self.metavar in ("COLUMN", "COLUMNS")
            raise self.refuse(
                given, "the name of one of the table's columns" if names_column else "text"
            )
        text = os.fspath(given) if isinstance(given, os.PathLike) else str(given)
        if self.choices and text not in self.choices:
            known = listing(self.choices, limit=30)
            raise InputError(
                f"{self.flag} takes one of {known}, not {text!r}.{suggestion(text, self.choices)}"
            )
        return text


class _Numeric(Option[Given, Value]):
    parsed_as: ClassVar[type] = float

    def check(self, given: object) -> float:
        whole = self.parsed_as is int
        if (
            isinstance(given, bool)
            or not isinstance(given, Real)
            or (whole and not isinstance(given, Integral))
        ):
            raise self.refuse(given, "a whole number" if whole else "a number")
        number = int(given) if isinstance(given, Integral) and whole else float(given)
        if not math.isfinite(number):
            raise self.refuse(given, "a finite number")
        if self.minimum is not None and number < self.minimum:
            raise self.refuse(given, f"a number of at least {self.minimum:g}")
        if self.maximum is not None and number > self.maximum:
            raise self.refuse(given, f"a number of at most {self.maximum:g}")
        return number


class Text(_Textual[Scalar, str | None]):
    """Text that may be left out."""


class Choice(_Textual[str, str]):
    """Text with a default, usually one of `choices`."""


class Texts(_Textual[Scalar | Sequence[Scalar], tuple[str, ...]]):
    """A repeatable option. Choices may also be joined by commas."""

    repeatable = True
    comma_splits: ClassVar[bool] = False

    def split(self, given: object) -> Iterable[object]:
        # Left whole to be refused, or a dict would be taken for its keys, a Series for its cells.
        is_whole = isinstance(given, Mapping) or hasattr(given, "iloc")
        for item in (given,) if is_whole else super().split(given):
            if isinstance(item, str) and (self.choices or self.comma_splits):
                yield from map(str.strip, item.split(","))
            else:
                yield item


class Pairs(_Textual[Scalar | Sequence[Scalar] | Mapping[str, Any], tuple[str, ...]]):
    """A repeatable `NAME=VALUE` option, which Python and the config may give as a mapping."""

    repeatable = True

    def split(self, given: object) -> Iterable[object]:
        if not isinstance(given, Mapping):
            return super().split(given)
        values = super().split
        return [f"{name}={','.join(map(str, values(value)))}" for name, value in given.items()]


class Number(_Numeric[float, float]):
    """A number with a default."""


class OptionalNumber(_Numeric[float, float | None]):
    """A number that may be left out."""


class Count(_Numeric[int, int]):
    """A whole number with a default."""

    parsed_as = int


class OptionalCount(_Numeric[int, int | None]):
    """A whole number that may be left out."""

    parsed_as = int


class Flag(Option[bool, bool]):
    """Off unless given."""

    parsed_as = bool

    def read(self, given: object) -> bool:
        if given not in (None, True, False):
            raise self.refuse(given, "true or false")
        return bool(given)


class Thing(Option[object, Any]):
    """Text on the command line; in Python also an object, such as a model or a table."""


class Things(Option[object, tuple[Any, ...]]):
    """A repeatable `Thing`. Only a list or a tuple counts as several: tables are iterable too."""

    repeatable = True

    def split(self, given: object) -> Iterable[object]:
        if given is None:
            return ()
        return given if isinstance(given, list | tuple) else (given,)


def several(given: object) -> Iterable[object]:
    """The items of a collection, or else the one thing given."""
    return given if isinstance(given, Iterable) and not isinstance(given, str) else (given,)


def split_pair(text: str, flag: str, example: str) -> tuple[str, str]:
    """The two sides of one `NAME=VALUE`."""
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise InputError(f"{flag} takes NAME=VALUE, as in {flag} {example}, not {text!r}.")
    return name.strip(), value.strip()
