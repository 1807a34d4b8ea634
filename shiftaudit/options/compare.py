"""The options of `compare`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from shiftaudit.options.base import SchedulerOptions
from shiftaudit.options.gating import GATES, DropOptions, GapOptions
from shiftaudit.options.kinds import Flag, OptionalNumber, Pairs, Text, Texts, Things
from shiftaudit.options.scoring import COLUMNS, GroupOptions, ReadyScoreOptions

MODELS = "Models in other files or rows"


class NamedTables(Things):
    """`NAME=FILE` texts, a bare file being named after itself. A table in memory stays a pair."""

    def split(self, given: object) -> Iterable[object]:
        if not isinstance(given, Mapping):
            return super().split(given)
        return [
            f"{name}={os.fspath(table)}" if isinstance(table, str | os.PathLike) else (name, table)
            for name, table in given.items()
        ]

    def check(self, given: object) -> object:
        if isinstance(given, os.PathLike) or (isinstance(given, str) and "=" not in given):
            return f"{Path(given).stem}={os.fspath(given)}"
        if not (isinstance(given, str) or (isinstance(given, tuple) and len(given) == 2)):
            raise self.refuse(type(given).__name__, "NAME=FILE, or a mapping of names to tables")
        return given


class CompareOptions(SchedulerOptions, DropOptions, GapOptions, GroupOptions, ReadyScoreOptions):
    """Rank models by their worst group, and show what each changes against the first.

    The first model is the baseline, and the gates judge each of the others.
    """

    essentials = ("pred", "with_", "id", "by", "label", "metric", "max_drop", "output")
    examples = (
        "shiftaudit compare preds.csv --pred old --pred new --by device",
        "shiftaudit compare old.csv new.csv --id row --by device --max-drop 0.02",
        "shiftaudit compare long.csv --model-column model --id row --by device",
    )

    pred: Pairs = Pairs(  # type: ignore[assignment]
        "Column with one model's prediction; repeat it for each model, the baseline first. "
        "MODEL=COLUMN names the model, and 'pred_*' takes every column that fits.",
        metavar="COLUMN",
        panel=COLUMNS,
    )
    score: Pairs = Pairs(
        "A model's score or probability, as in new=p_new; repeatable. "
        "Join one column per class with commas.",
        metavar="MODEL=COLUMN",
        panel=COLUMNS,
    )
    value: Pairs = Pairs(  # type: ignore[assignment]
        "Column with one model's ready per-row result, such as a loss or pass/fail; repeatable.",
        metavar="COLUMN",
        panel=COLUMNS,
    )
    with_: NamedTables = NamedTables(
        "Another model's predictions for the same rows, in its own file; repeatable.",
        metavar="NAME=FILE",
        panel=MODELS,
        file="input",
    )
    id: Texts = Texts(
        "Column(s) that say which rows are the same case, if each model has its own file or rows.",
        metavar="COLUMNS",
        panel=MODELS,
    )
    model_column: Text = Text(
        "In a table with one row for each case and model, the column that names the model.",
        metavar="COLUMN",
        panel=MODELS,
    )
    pair_by_position: Flag = Flag(
        "Pair rows by their order, for tables that have no ID.", panel=MODELS
    )
    against: Text = Text(
        "The model that the others are compared with, if not the first.",
        metavar="MODEL",
        panel=GATES,
    )
    max_drop: OptionalNumber = OptionalNumber(
        "Fail if a model's worst-group score is worse than the first model's by more than this, "
        "in the metric's units.",
        minimum=0,
        panel=GATES,
    )

    def of_model(self, **columns: Any) -> ReadyScoreOptions:
        """The options that score one model, whose own `columns` these are."""
        shared = {name: getattr(self, name) for name in ReadyScoreOptions.declared()}
        return ReadyScoreOptions(**shared | {"pred": None, "score": None, "value": None} | columns)
