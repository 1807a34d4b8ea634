"""What a reader should know about any set of scored groups."""

from shiftaudit.metrics.catalogue import defaults_without_positive
from shiftaudit.metrics.plan import Plan
from shiftaudit.options.kinds import split_pair
from shiftaudit.options.scoring import RankOptions, ScoreOptions
from shiftaudit.results.exclusions import Exclusions, is_named
from shiftaudit.results.scores import Grouped, key_text
from shiftaudit.runtime.errors import InputError, counted
from shiftaudit.tables.bins import Edges
from shiftaudit.tables.groupings import spelling_notes


def wrong_notes(counted_wrong: int) -> list[str]:
    """What `--missing-pred wrong` did."""
    note = f"{counted(counted_wrong, 'missing prediction')} counted as wrong."
    return [note] if counted_wrong else []


def metric_notes(plan: Plan, options: ScoreOptions) -> list[str]:
    if options.metric or not (left_out := defaults_without_positive(plan.task)):
        return []
    return [f"Not shown: {', '.join(left_out)}. They need {plan.task.lacks['positive']}"]


def bin_notes(grouped: Grouped, edges: Edges, options: RankOptions) -> list[str]:
    """Refuses what looks like a number of bins, as a gate on one group would pass by accident."""
    notes, typed = [], {split_pair(text, "--bins", "age=q4")[1].strip() for text in options.bins}
    for column, (edge, *others) in ((c, own) for c, own in edges.items() if own):
        if len({group.key[column] for group in grouped.groups if group.key.get(column)}) > 1:
            continue
        found = f"--bins puts every row in one bin of {column!r}."
        if not others and edge >= 2 and f"{edge:.0f}" in typed:
            raise InputError(
                f"{found} Its numbers are edges: for {edge:.0f} bins of equal size, write "
                f"{column}=q{edge:.0f}. If you do mean this edge, write {column}={edge:.1f}."
            )
        notes.append(found)
    return notes


def grouped_notes(grouped: Grouped, options: RankOptions) -> list[str]:
    keys = [group.key for group in grouped.groups]
    columns = dict.fromkeys(column for grouping in grouped.groupings for column in grouping)
    notes = [
        note
        for column in columns
        for note in spelling_notes(column, (key.get(column) for key in keys))
    ]
    for pattern in Exclusions.of(options, columns).ignored:
        if not any(is_named(key, pattern) for key in keys):
            notes.append(f"--ignore-group {key_text(pattern)} matches no group in this table.")
    return notes
