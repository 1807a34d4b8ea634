"""Puts a finished report before the user."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from shiftaudit.api.report import Report
from shiftaudit.cli.exits import writing_stdout
from shiftaudit.render.common import visible
from shiftaudit.render.formats import render
from shiftaudit.render.terminal import show
from shiftaudit.results.storage import to_json


def publish(report: Report[Any], written: Sequence[str], *, as_json: bool) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        _append_summary(report, Path(summary))
    with writing_stdout():
        if as_json:
            sys.stdout.buffer.write(to_json(report.record))
        else:
            show(report.pages(), sys.stdout)
    for message in _messages(report, written):
        with suppress(OSError):
            print(visible(message), file=sys.stderr)


def _messages(report: Report[Any], written: Sequence[str]) -> Iterator[str]:
    if report.record.command == "check":
        yield from (f"Error in {error.name}: {error.message}" for error in report.result.errors)
    if written:
        yield f"Wrote {', '.join(written)}."
    if not (report.passed or report.exit_code):
        yield "Showing a failed report exits 0. To exit 1, add --gate."


def _append_summary(report: Report[Any], path: Path) -> None:
    """The user did not ask for this file, so failing to write it leaves the verdict alone."""
    try:
        with path.open("ab") as stream:
            stream.write(b"\n" + render(report.pages(), ".md"))
    except OSError as error:
        print(f"Cannot add to the job summary {path}: {error.strerror}.", file=sys.stderr)
