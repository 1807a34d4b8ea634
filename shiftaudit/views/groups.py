"""The view of `groups`."""

from shiftaudit.results.record import Record
from shiftaudit.results.scores import Grouped
from shiftaudit.views.blocks import View
from shiftaudit.views.grouped import (
    group_chart,
    group_footnotes,
    summary_facts,
    worst_sentence,
)
from shiftaudit.views.marks import limit_of


def view(record: Record[Grouped]) -> View:
    grouped = record.result
    chart = group_chart(grouped, limit_of(record.settings, grouped.scale))
    blocks = [chart, *group_footnotes(grouped), summary_facts(grouped)]
    return View(headline=worst_sentence(grouped), blocks=blocks)
