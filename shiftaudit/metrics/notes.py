"""What a reader should know about any set of scored groups."""

from shiftaudit.metrics.catalogue import defaults_without_positive
from shiftaudit.metrics.plan import Plan
from shiftaudit.options.scoring import RankOptions, ScoreOptions
from shiftaudit.results.exclusions import Exclusions, is_named
from shiftaudit.results.scores import Grouped, key_text
from shiftaudit.runtime.phrases import counted
from shiftaudit.tables.groupings import spelling_notes
from shiftaudit.tables.names import fold


def wrong_notes(counted_wrong: int) -> list[str]:
    """What `--missing-pred wrong` did."""
    note = f"{counted(counted_wrong, 'missing prediction')} counted as wrong."
    return [note] if counted_wrong else []


def metric_notes(plan: Plan, options: ScoreOptions) -> list[str]:
    if options.metric or not (left_out := defaults_without_positive(plan.task)):
        return []
    return [f"Not shown: {', '.join(left_out)}. They need {plan.task.lacks['positive']}"]


def grouped_notes(grouped: Grouped, options: RankOptions) -> list[str]:
    keys = [group.key for group in grouped.groups]
    columns = dict.fromkeys(column for grouping in grouped.groupings for column in grouping)
    notes = [
        note
        for column in columns
        for note in spelling_notes(column, (key.get(column) for key in keys))
    ]
    binned = {fold(text.partition("=")[0]) for text in options.bins}
    for column in columns:
        if fold(column) in binned and len({key.get(column) for key in keys} - {None}) == 1:
            notes.append(f"--bins puts every row in one bin of {column!r}.")
    for pattern in Exclusions.of(options, columns).ignored:
        if not any(is_named(key, pattern) for key in keys):
            notes.append(f"--ignore-group {key_text(pattern)} matches no group in this table.")
    return notes
