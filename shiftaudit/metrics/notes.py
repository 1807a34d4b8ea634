"""What a reader should know about any set of scored groups."""

from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.exclusions import Exclusions, is_named
from shiftaudit.results.scores import Grouped, key_text
from shiftaudit.runtime.errors import counted
from shiftaudit.tables.groupings import spelling_notes


def wrong_notes(counted_wrong: int) -> list[str]:
    """What `--missing-pred wrong` did."""
    note = f"{counted(counted_wrong, 'missing prediction')} counted as wrong."
    return [note] if counted_wrong else []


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
