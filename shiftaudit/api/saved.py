"""Stored records as Reports again."""

import os
from typing import Any

from shiftaudit.api.registry import AUDITS, COMMANDS, load_audit
from shiftaudit.api.report import Report
from shiftaudit.results.check import Combined
from shiftaudit.results.record import Record
from shiftaudit.results.storage import load_record
from shiftaudit.runtime.errors import InputError
from shiftaudit.views.blocks import Page
from shiftaudit.views.check import combined_pages


def result_type(command: str) -> type:
    return load_audit(command).result if command in AUDITS else Combined


def open_record(given: object) -> Record[Any]:
    """From a path, a Report, or the dictionary that `to_dict` makes."""
    name = os.fspath(given) if isinstance(given, str | os.PathLike) else "The report"

    def typed(command: str, known: tuple[str, ...] = COMMANDS) -> type:
        if command not in known:
            raise InputError(f"{name} is not the report of a command that this version has.")
        return result_type(command)

    if isinstance(given, Report):
        return given.record
    record = load_record(given, name, typed)
    if isinstance(record.result, Combined):
        record.result.reports[:] = [
            load_record(each, name, lambda command: typed(command, AUDITS))
            for each in record.result.reports
        ]
    return record


def pages_of(record: Record[Any]) -> list[Page]:
    if not isinstance(record.result, Combined):
        return [load_audit(record.command).page(record)]
    pages = [page for report in record.result.reports for page in pages_of(report)]
    return combined_pages(record, pages)
