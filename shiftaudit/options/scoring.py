"""Options that say which columns are scored, by what, and in which groups."""

from collections.abc import Iterable, Mapping
from itertools import product

from shiftaudit.options.kinds import (
    Choice,
    Count,
    Flag,
    OptionalNumber,
    Pairs,
    Text,
    Texts,
    several,
)
from shiftaudit.options.reading import ReadOptions

COLUMNS = "Columns and task"
GROUPS = "Groups"


class Metrics(Texts):
    comma_splits = True


class _Groupings(Texts):
    def check(self, given: object) -> str:
        """A list within the list crosses its columns."""
        columns = given if isinstance(given, list | tuple) else (given,)
        return ",".join(map(super().check, columns))


class _GroupKeys(Pairs):
    def split(self, given: object) -> Iterable[object]:
        """A dict is a group's key, as results hold it. A list of values names a group for each."""
        for key in (given,) if isinstance(given, Mapping) else super().split(given):
            if not isinstance(key, Mapping):
                yield key
            elif key:
                parts = [
                    [f"{column}={'' if value is None else value}" for value in several(values)]
                    for column, values in key.items()
                ]
                yield from map(",".join, product(*parts))


class ScoreOptions(ReadOptions):
    label: Text = Text(
        "Column with the truth. Found by its usual names if left out.",
        metavar="COLUMN",
        panel=COLUMNS,
    )
    pred: Text = Text(
        "Column with the prediction. Found by its usual names if left out.",
        metavar="COLUMN",
        panel=COLUMNS,
    )
    score: Texts = Texts(
        "Column with the score or probability; repeat it for one column per class.",
        metavar="COLUMN",
        panel=COLUMNS,
    )
    metric: Texts = Metrics(
        "What to measure; repeatable. The first ranks the groups and is what gates read. "
        "Default: accuracy, or rmse for regression, with a few companions.",
        metavar="NAME",
        panel=COLUMNS,
    )
    task: Text = Text(
        "The kind of problem, where the columns leave it open.",
        choices=("binary", "multiclass", "regression"),
        panel=COLUMNS,
    )
    positive: Texts = Texts(
        "The positive class; repeat it to set several values against the rest.",
        metavar="VALUE",
        panel=COLUMNS,
    )
    threshold: OptionalNumber = OptionalNumber(
        "A score at or above this is a positive prediction; 0.5 for a probability.", panel=COLUMNS
    )
    classes: Texts = Texts(
        "The classes of a list column of probabilities, in its order, unless they are 0, 1, 2...",
        metavar="A,B,C",
        panel=COLUMNS,
    )
    weight: Text = Text("Column of row weights.", metavar="COLUMN", panel=COLUMNS)
    cluster: Texts = Texts(
        "Column(s) marking rows that belong together, such as one patient's.",
        metavar="COLUMN",
        panel=COLUMNS,
    )
    missing_pred: Choice = Choice(
        "What to do with a row whose prediction is missing: stop, drop it, or count it wrong.",
        default="error",
        choices=("error", "drop", "wrong"),
        panel=COLUMNS,
    )


class ReadyScoreOptions(ScoreOptions):
    """For commands that score what a model has already written into the table."""

    lower: Text = Text(
        "Column with the low end of a prediction interval.", metavar="COLUMN", panel=COLUMNS
    )
    upper: Text = Text(
        "Column with the high end of a prediction interval.", metavar="COLUMN", panel=COLUMNS
    )
    value: Text = Text(
        "Column with a ready per-row result, such as a loss, a mark or pass/fail.",
        metavar="COLUMN",
        panel=COLUMNS,
    )
    direction: Text = Text(
        "Which way is better for --value.", choices=("higher", "lower"), panel=COLUMNS
    )
    repeat_column: Text = Text(
        "Column that tells runs (seeds) of the same evaluation apart.",
        metavar="COLUMN",
        panel=COLUMNS,
    )


class RankOptions(ReadOptions):
    """For commands that name a worst group."""

    bins: Pairs = Pairs(
        "Cut a number column into groups: age=q4 for quartiles, or age=18,40,65 for edges.",
        metavar="COLUMN=BINS",
        panel=GROUPS,
    )
    min_size: Count = Count(
        "List smaller groups, but leave them out of the ranking and the gates.",
        default=1,
        minimum=1,
        metavar="ROWS",
        panel=GROUPS,
    )
    ignore_group: Pairs = _GroupKeys(
        "Leave this group out of the ranking and the gates; repeatable.",
        metavar="COLUMN=VALUE",
        panel=GROUPS,
    )
    skip_undefined: Flag = Flag(
        "Leave groups whose metric is undefined out of the gates, which they otherwise fail.",
        panel=GROUPS,
    )


class GroupOptions(RankOptions):
    by: Texts = _Groupings(
        "Column to group by. A comma crosses columns (--by a,b); "
        "repeating gives separate groupings (--by a --by b).",
        metavar="COLUMNS",
        panel=GROUPS,
    )
