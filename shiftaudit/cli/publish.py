"""Puts a finished report before the user."""

import sys
from typing import Any

from shiftaudit.api.report import Report
from shiftaudit.cli.exits import writing_stdout
from shiftaudit.render.terminal import show
from shiftaudit.results.storage import to_json


def publish(report: Report[Any], *, as_json: bool) -> None:
    with writing_stdout():
        if as_json:
            sys.stdout.buffer.write(to_json(report.record))
        else:
            show(report.pages(), sys.stdout)
