"""The view of several audits: one page that sums them up, then each audit's own."""

from collections import Counter
from collections.abc import Sequence

from shiftaudit.gates.common import some
from shiftaudit.results.check import AuditError, BaselineUpdate, Combined, ScoreChange, audit_name
from shiftaudit.results.record import Record
from shiftaudit.results.wording import distinctly, number
from shiftaudit.runtime.phrases import counted
from shiftaudit.views.blocks import Block, Cell, Facts, Heading, Note, Page, Row, Table, Tone
from shiftaudit.views.cells import (
    change_cell,
    table_of,
)
from shiftaudit.views.page import title

#: What each verdict is called in the table of audits, most urgent first.
_VERDICTS: dict[str, tuple[str, Tone]] = {
    "error": ("error", "bad"),
    "fail": ("failed", "bad"),
    "pass": ("passed", "good"),
    "none": ("no gate", "plain"),
}


def combined_pages(record: Record[Combined], pages: Sequence[Page]) -> list[Page]:
    """`pages` are those of the record's reports."""
    result = record.result
    audits = [(error.name, _error_page(error)) for error in result.errors]
    audits += zip(map(audit_name, result.reports), pages, strict=True)
    audits.sort(key=lambda audit: list(_VERDICTS).index(audit[1].verdict))
    accepted = {update.name for update in result.baselines}
    rows = []
    for name, page in audits:
        word, tone = _VERDICTS[page.verdict]
        word = "accepted" if page.verdict == "none" and name in accepted else word
        rows.append(Row([name, word, "" if page.verdict == "error" else page.headline], tone))
    blocks: list[Block] = [Table(columns=["audit", "verdict", "finding"], rows=rows, noun="audit")]
    for update in result.baselines:
        blocks += _update_blocks(update)
    judged = [(n, page) for n, page in audits if page.verdict != "none" or n not in accepted]
    overview = Page(
        title=f"shiftaudit {record.command}",
        verdict=audits[0][1].verdict if audits else "none",
        headline=f"{_updates_sentence(result.baselines)} {_headline(judged)}".strip(),
        tone="plain",
        gates=record.gates,
        facts=Facts([]),
        blocks=blocks,
        notes=record.notes,
        tidy=list,
        overview=True,
    )
    return [overview, *(page for _, page in audits)]


def _error_page(error: AuditError) -> Page:
    return Page(
        title=title(error.command, error.name),
        verdict="error",
        headline=error.message,
        tone="plain",
        gates=[],
        facts=Facts([]),
        blocks=[],
        notes=[],
        tidy=lambda: [{"error": error.message}],
    )


def _headline(audits: Sequence[tuple[str, Page]]) -> str:
    if not audits:
        return ""
    names = {kind: [name for name, page in audits if page.verdict == kind] for kind in _VERDICTS}
    if len(names["none"]) == len(audits):
        return f"No gate was checked, so nothing in {counted(len(audits), 'audit')} could fail."
    outcomes = {
        "error": f"could not run ({some(names['error'])})",
        "fail": f"failed ({some(names['fail'])})",
        "pass": "passed",
        "none": "had no gate",
    }
    parts = [(len(names[kind]), outcome) for kind, outcome in outcomes.items() if names[kind]]
    (count, outcome), *others = parts
    texts = [f"{counted(count, 'audit')} {outcome}", *(f"{n:,} {text}" for n, text in others)]
    return f"{', '.join(texts)}."


def _updates_sentence(updates: Sequence[BaselineUpdate]) -> str:
    counts = Counter(update.status for update in updates)
    return " ".join(f"{counted(count, 'baseline')} {status}." for status, count in counts.items())


def _update_blocks(update: BaselineUpdate) -> list[Block]:
    heading = Heading(f"Baseline {update.path}: {update.status}")
    if not update.changes:
        return [heading, Note("No score changed.", "muted")]
    columns = ["scored", "metric", "was", "now", "change"]
    return [heading, table_of(columns, update.changes, _change_row, "change")]


def _change_row(change: ScoreChange) -> Row:
    before, now = change.before, change.now
    if before is not None and now is not None:
        was, is_now = distinctly(before, now)
        difference = change_cell(now - before)
    else:
        was = "" if change.status == "new" else number(before)
        is_now = "" if change.status == "gone" else number(now)
        difference = Cell(change.status)
    cells = [Cell(was, before), Cell(is_now, now), difference]
    return Row(
        [change.scored, change.metric, *cells], "warn" if change.status == "gone" else "plain"
    )
