"""Accepting an audit's present scores as its baseline. No other code writes a baseline."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from shiftaudit.api.baselines import load_baseline
from shiftaudit.api.command import Audit
from shiftaudit.options.gating import BaselineOptions
from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.check import BaselineUpdate, ScoreChange
from shiftaudit.results.record import Record
from shiftaudit.results.storage import to_json
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.files import write_atomically
from shiftaudit.views.blocks import TidyRow

#: Scores by what was scored, and by metric.
_Scores = dict[tuple[str, str], float | None]


def update_baseline(
    name: str, audit: Audit[Any, Any], options: BaselineOptions
) -> tuple[Record[Any], BaselineUpdate]:
    """Run the audit with only the gates that need no baseline, and store what it finds."""
    path, before = Path(options.baseline), None
    if os.path.lexists(path):
        try:
            before, _ = load_baseline(options, audit.name, audit.result)
        except InputError as error:
            # It may be a file of another kind, named by mistake.
            raise InputError(f"{error} It was left as it is; delete it to start afresh.") from error
    comparing = BaselineOptions.declared().keys() - RankOptions.declared().keys()
    record = audit.run(options.replace(**dict.fromkeys(comparing))).record

    content = to_json(record)
    unchanged = before is not None and to_json(before) == content
    if not unchanged:
        write_atomically(path, content)
    earlier = {} if before is None else _scores(audit.tidy(before.result))
    return record, BaselineUpdate(
        name=name,
        path=str(path),
        status="created" if before is None else "unchanged" if unchanged else "updated",
        changes=_changes(earlier, _scores(audit.tidy(record.result))),
    )


def _scores(rows: Sequence[TidyRow]) -> _Scores:
    """The primary metric of each set of rows, named by the tidy columns that lead its count."""
    scored = [row for row in rows if "metric" in row and "n" in row]
    scores: _Scores = {}
    for row in scored:
        if row["metric"] == scored[0]["metric"]:
            leading = takewhile(lambda column: column not in ("group", "n"), row)
            parts = [f"{column}={row[column]}" for column in leading if row[column] is not None]
            name = ", ".join(filter(None, [*parts, str(row.get("group") or "")]))
            value = row["value"]
            scores[name, str(row["metric"])] = value if isinstance(value, int | float) else None
    return scores


def _changes(before: _Scores, now: _Scores) -> list[ScoreChange]:
    """What has gone, then what is new, then the largest changes."""
    changes = [
        ScoreChange(
            scored=key[0],
            metric=key[1],
            status="gone" if key not in now else "changed" if key in before else "new",
            before=before.get(key),
            now=now.get(key),
        )
        for key in before | now
        if key not in before or key not in now or before[key] != now[key]
    ]

    def urgency(change: ScoreChange) -> tuple[bool, float]:
        if change.before is None or change.now is None:
            return change.status != "gone", -float("inf")
        return True, -abs(change.now - change.before)

    return sorted(changes, key=urgency)
