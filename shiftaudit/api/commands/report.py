"""The `report` command."""

import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from shiftaudit.api.outputs import check_outputs
from shiftaudit.api.report import Report
from shiftaudit.api.saved import open_record, pages_of
from shiftaudit.options.kinds import Scalar
from shiftaudit.options.report import ReportOptions
from shiftaudit.results.check import Combined, combined_record, named
from shiftaudit.results.record import Record
from shiftaudit.runtime.errors import InputError


class _Report:
    name = "report"
    options = ReportOptions

    def run(self, options: ReportOptions) -> Report[Any]:
        if not options.reports:
            raise InputError("Name the saved reports, as in: shiftaudit report a.json -o page.html")
        check_outputs(options)
        records = [_open(given, alone=len(options.reports) == 1) for given in options.reports]
        record = records[0] if len(records) == 1 else _merged(records)
        exit_code = int(options.gate and not record.passed)
        if options.gate and not record.gates:
            raise InputError("--gate has nothing to judge: these reports were made with no gate.")
        report = Report(record, partial(pages_of, record), exit_code)
        for path in options.output:
            report.save(path)
        return report


def _open(given: object, *, alone: bool) -> Record[Any]:
    """Among several, a report that has no name goes by its file's."""
    record = open_record(given)
    if not isinstance(given, str | os.PathLike):
        return record
    try:
        pages_of(record)
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{given} is damaged: its parts disagree ({error!r}). Make it again with -o FILE.json."
        ) from error
    return record if alone or "name" in record.settings else named(record, os.fspath(given))


def _merged(records: Sequence[Record[Any]]) -> Record[Combined]:
    parts = [r.result if isinstance(r.result, Combined) else Combined(reports=[r]) for r in records]
    result = Combined(
        reports=[report for part in parts for report in part.reports],
        errors=[error for part in parts for error in part.errors],
        baselines=[update for part in parts for update in part.baselines],
    )
    notes = [note for r in records if isinstance(r.result, Combined) for note in r.notes]
    return combined_record("report", result, {}, notes)


COMMAND = _Report()


def report(*reports: object, output: Scalar | Sequence[Scalar] = ()) -> Report[Any]:
    """Open a saved report, or put several on one page.

    reports: Paths of JSON reports, Reports, or their dictionaries; or one list of these.
    output: Write the result here. The extension picks the format.
    """
    given = reports[0] if len(reports) == 1 else reports
    return COMMAND.run(ReportOptions(reports=given, output=output))
