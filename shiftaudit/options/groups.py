"""The options of `groups`."""

from shiftaudit.options.base import SchedulerOptions
from shiftaudit.options.gating import GateOptions
from shiftaudit.options.kinds import Thing
from shiftaudit.options.scoring import GROUPS, GroupOptions, ReadyScoreOptions


class GroupsOptions(SchedulerOptions, GateOptions, GroupOptions, ReadyScoreOptions):
    """Score every group, name the worst, and fail if it is too low or has dropped."""

    essentials = ("by", "label", "pred", "metric", "fail_under", "baseline", "max_drop", "output")
    examples = (
        "shiftaudit groups preds.parquet --by device --fail-under 0.8",
        "shiftaudit groups new.csv --by device --baseline main.json --max-drop 0.02",
    )

    mix: Thing = Thing(
        "Also average the groups in another mix: a table with the --by columns, such as the "
        "training data, or shares as in 'a=3,b=1'.",
        metavar="TABLE|SHARES",
        panel=GROUPS,
        file="input",
    )
