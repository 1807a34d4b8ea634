"""The `check` command."""

import traceback
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from shiftaudit.api.calling import run_with_config
from shiftaudit.api.listed import Listed, listed_audits
from shiftaudit.api.outputs import check_outputs, check_targets
from shiftaudit.api.report import Report
from shiftaudit.api.saved import pages_of
from shiftaudit.api.settings import settings_of
from shiftaudit.api.updating import update_baseline
from shiftaudit.options.base import Options
from shiftaudit.options.check import CheckOptions
from shiftaudit.options.gating import BaselineOptions
from shiftaudit.options.kinds import Scalar
from shiftaudit.results.check import AuditError, Combined, combined_record, named
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted


class IncompleteCheck(InputError):
    """Some audits could not run. `report` holds the results of the others."""

    def __init__(self, report: Report[Combined]) -> None:
        errors = " ".join(f"{error.name}: {error.message}" for error in report.result.errors)
        super().__init__(f"{errors} The other audits' results are in this error's `report`.")
        self.report = report


class _Check:
    name = "check"
    options = CheckOptions

    def run(self, options: CheckOptions) -> Report[Combined]:
        if any(isinstance(t, str | Path) and str(t).endswith(".toml") for t in options.data):
            raise InputError("The argument of check is a table. Name a config with --config.")
        listed = listed_audits(options)
        _check_files(options, listed)
        wanted = [each for each in listed if each.wanted]
        result = _run_all(wanted, update=options.update_baselines)

        skipped = len(listed) - len(wanted)
        notes = [f"--only left out {counted(skipped, 'audit')}."] if skipped else []
        record = combined_record("check", result, settings_of(options, {}), notes)
        codes = [3 if error.bug else 2 for error in result.errors]
        report = Report(record, partial(pages_of, record), max([int(not record.passed), *codes]))
        for path in options.output:
            report.save(path)
        return report


def _run_all(audits: Sequence[Listed], *, update: bool) -> Combined:
    from shiftaudit.tables.readers.sharing import shared_reads

    result = Combined(reports=[])
    # A lone audit is left to stream its table, not to keep it.
    with shared_reads() if len(audits) > 1 else nullcontext():
        for each in audits:
            failed = partial(AuditError, name=each.name, command=each.audit.name)
            try:
                if isinstance(each.options, InputError):
                    raise each.options
                if update and (gated := _with_baseline(each)):
                    record, change = update_baseline(each.name, each.audit, gated)
                    result.baselines.append(change)
                else:
                    record = each.audit.run(each.options).record
                result.reports.append(named(record, each.name))
            except InputError as error:
                result.errors.append(failed(message=str(error)))
            except MemoryError:
                result.errors.append(failed(message="Out of memory. Use fewer rows or columns."))
            except Exception as error:
                traceback.print_exc()
                message = f"This is a bug in shiftaudit. Please report it: {error!r}"
                result.errors.append(failed(message=message, bug=True))
    return result


def _with_baseline(listed: Listed) -> BaselineOptions | None:
    options = listed.options
    return options if isinstance(options, BaselineOptions) and options.baseline else None


def _check_files(options: CheckOptions, listed: Sequence[Listed]) -> None:
    """No audit's output may replace another's, nor any audit's table or baseline."""
    check_outputs(options)
    inputs, outputs = list(options.files("input")), list(options.files("output"))
    for each in listed:
        inputs += [(f"{role} of {each.name}", path) for role, path in each.inputs]
        if each.wanted and isinstance(each.options, Options):
            outputs += [
                (f"{each.name}: {flag}", path) for flag, path in each.options.files("output")
            ]
    check_targets(outputs, inputs)
    if options.update_baselines:
        gated = [(each, o) for each in listed if each.wanted and (o := _with_baseline(each))]
        if not gated and all(isinstance(each.options, Options) for each in listed):
            raise InputError(
                "--update-baselines has nothing to update. "
                'Give an audit a line such as baseline = "baselines/devices.json".'
            )
        check_targets([(f"{each.name}: --baseline", Path(o.baseline)) for each, o in gated], [])


COMMAND = _Check()


def check(
    data: object = None,
    *,
    config: Scalar | None = None,
    only: str | Sequence[str] | None = None,
    update_baselines: bool | None = None,
    output: Scalar | Sequence[Scalar] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
) -> Report[Combined]:
    """Run all the audits in the config. The options are those of `shiftaudit check --help`.

    If an audit cannot run, the others still do and the outputs are written. Then an InputError
    is raised, whose `report` holds their results.
    """
    given: dict[str, Any] = {name: value for name, value in locals().items() if value is not None}
    report = run_with_config(COMMAND, given)
    if report.result.errors:
        raise IncompleteCheck(report)
    return report
