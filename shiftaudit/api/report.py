"""The result that users hold."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from shiftaudit.render import formats
from shiftaudit.render.common import tidy_rows, visible
from shiftaudit.results.check import Combined
from shiftaudit.results.record import Gate, Record
from shiftaudit.results.storage import to_builtins, to_json
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.files import write_atomically
from shiftaudit.views.blocks import Page

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")


@dataclass(frozen=True, repr=False, eq=False)
class Report(Generic[Result]):
    """What an audit found, and what its gates made of it. Print it to read it."""

    record: Record[Result]
    pages: Callable[[], Sequence[Page]]
    #: The command line's exit code, where the gates alone do not settle it.
    _exit_code: int | None = None

    @property
    def result(self) -> Result:
        return self.record.result

    @property
    def passed(self) -> bool:
        """Whether every gate held."""
        return self.record.passed

    @property
    def gates(self) -> list[Gate]:
        return self.record.gates

    @property
    def notes(self) -> list[str]:
        return self.record.notes

    @property
    def exit_code(self) -> int:
        return int(not self.passed) if self._exit_code is None else self._exit_code

    def __bool__(self) -> bool:
        """So that `assert report` cannot pass on a failed gate."""
        return self.passed

    def assert_passed(self) -> None:
        """Fail a test, with the whole report as its message, unless every gate held."""
        __tracebackhide__ = True
        if not (self.gates or self._awaits_baseline):
            raise AssertionError(
                "No gate was set, so nothing was tested. Give one, as fail_under=."
            )
        if failed := [f"{gate.name}: {gate.reason}" for gate in self.gates if not gate.passed]:
            raise AssertionError(f"{visible(' '.join(failed))}\n\n{self!r}")

    @property
    def _awaits_baseline(self) -> bool:
        records = self.result.reports if isinstance(self.result, Combined) else [self.record]
        return any(record.settings.get("baseline_optional") for record in records)

    def to_dict(self) -> dict[str, Any]:
        """The JSON report."""
        report: dict[str, Any] = to_builtins(self.record)
        return report

    def to_frame(self) -> "pd.DataFrame":
        """The result as a tidy table, as `-o FILE.csv` writes it."""
        import pandas as pd

        return pd.DataFrame(tidy_rows(self.pages()))

    def to_html(self) -> str:
        return formats.render(self.pages(), ".html").decode()

    def to_markdown(self) -> str:
        return formats.render(self.pages(), ".md").decode()

    def save(self, path: str | Path) -> None:
        """Write it in the format that the extension names."""
        extension = check_extension(path)
        is_json = extension == ".json"
        content = to_json(self.record) if is_json else formats.render(self.pages(), extension)
        write_atomically(os.path.expanduser(path), content)  # noqa: PTH111 (it may raise)

    def __repr__(self) -> str:
        from shiftaudit.render.terminal import as_text

        return as_text(self.pages())

    def _repr_html_(self) -> str:
        return formats.notebook_html(self.pages())


def check_extension(path: str | Path) -> str:
    extension, known = Path(path).suffix.lower(), (".json", *formats.EXTENSIONS)
    if extension not in known:
        raise InputError(
            f"Cannot tell a report's format from the name {path}. End it in {', '.join(known)}."
        )
    return extension
