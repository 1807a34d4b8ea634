"""The view of `groups`."""

from shiftaudit.results.record import Record
from shiftaudit.results.scores import Grouped
from shiftaudit.results.wording import interval
from shiftaudit.views.blocks import Note, View
from shiftaudit.views.grouped import (
    group_chart,
    group_footnotes,
    summary_facts,
    worst_sentence,
)
from shiftaudit.views.marks import limit_of

_PICKED = "The interval at the top also allows for picking the worst of several groups."


def view(record: Record[Grouped]) -> View:
    grouped = record.result
    chart = group_chart(grouped, limit_of(record.settings, grouped.scale))
    blocks = [chart, *group_footnotes(grouped), summary_facts(grouped)]
    worst = grouped.worst[grouped.primary]
    own = next((g.metrics[grouped.primary] for g in grouped.groups if g.key == worst.key), worst)
    if interval(own) != interval(worst):
        blocks.insert(1, Note(_PICKED, "muted"))
    return View(headline=worst_sentence(grouped), blocks=blocks)
