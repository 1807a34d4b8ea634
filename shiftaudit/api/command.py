"""A command ties its options to its work; an audit is the usual kind of command."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from shiftaudit.api.baselines import compare_settings, load_baseline, with_baseline_bins
from shiftaudit.api.outputs import check_outputs
from shiftaudit.api.report import Report
from shiftaudit.api.settings import settings_of
from shiftaudit.options.base import Options, RowOutputOptions
from shiftaudit.options.reading import ReadOptions
from shiftaudit.results.record import SCHEMA_VERSION, Findings, Gate, Record
from shiftaudit.version import __version__
from shiftaudit.views.blocks import Page, TidyRow, View
from shiftaudit.views.page import page

Own = TypeVar("Own", bound=Options)
Result = TypeVar("Result")


class Command(Protocol[Own]):
    @property
    def name(self) -> str: ...
    @property
    def options(self) -> type[Own]: ...
    def run(self, options: Own) -> Report[Any]: ...


@dataclass(frozen=True, slots=True, kw_only=True)
class Audit(Generic[Own, Result]):
    name: str
    options: type[Own]
    result: type[Result]
    #: Imports the numerical libraries only once it is called.
    find: Callable[[Own], Findings[Result]]
    #: Takes the result, the baseline's result if there is one, and the options.
    judge: Callable[[Result, Result | None, Own], list[Gate]]
    view: Callable[[Record[Result]], View]
    tidy: Callable[[Result], list[TidyRow]]

    def run(self, options: Own) -> Report[Result]:
        """Whatever can be refused is refused before the work starts."""
        options, notes = _with_table(options)
        check_outputs(options)
        baseline, baseline_notes = load_baseline(options, self.name, self.result)
        findings = self.find(with_baseline_bins(options, baseline))
        settings = settings_of(options, findings.inferred)
        if baseline is not None:
            baseline_notes += compare_settings(settings, baseline)
        gates = self.judge(findings.result, None if baseline is None else baseline.result, options)
        notes += _ungated_notes(options) if gates else []
        record = Record(
            schema=SCHEMA_VERSION,
            command=self.name,
            version=__version__,
            inputs=list(findings.inputs),
            settings=settings,
            result=findings.result,
            gates=gates,
            passed=all(gate.passed for gate in gates),
            notes=list(dict.fromkeys([*baseline_notes, *notes, *findings.notes])),
        )
        report = self.report(record)
        if isinstance(options, RowOutputOptions) and options.write_rows and findings.rows:
            from shiftaudit.tables.writing import write_rows

            write_rows(findings.rows(), options.write_rows)
        for path in options.output:
            report.save(path)
        return report

    def report(self, record: Record[Result]) -> Report[Result]:
        return Report(record, partial(self._pages, record))

    def _pages(self, record: Record[Result]) -> list[Page]:
        return [self.page(record)]

    def page(self, record: Record[Result]) -> Page:
        return page(record, self.view(record), partial(self.tidy, record.result))


def _ungated_notes(options: Options) -> list[str]:
    """Someone who names two metrics and a limit may think that both are held to it."""
    _, *others = dict.fromkeys(getattr(options, "metric", ()) or [""])
    return [f"Shown, but read by no gate: {', '.join(others)}."] if others else []


def _with_table(options: Own) -> tuple[Own, list[str]]:
    if not isinstance(options, ReadOptions) or options.data:
        return options, []
    from shiftaudit.tables.discovery import find_table

    path = find_table(options)
    note = f"No table was named, so this is {path}: the one here that has the columns."
    return options.replace(data=path), [note]
