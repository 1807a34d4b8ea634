"""Options that turn an audit into a pass or a fail."""

from collections.abc import Mapping
from typing import Any, Self

from shiftaudit.options.kinds import Flag, OptionalNumber, Thing
from shiftaudit.options.reading import ReadOptions
from shiftaudit.options.scoring import RankOptions

GATES = "Gates (exit 1 when one fails)"


class LimitOptions(ReadOptions):
    fail_under: OptionalNumber = OptionalNumber(
        "Fail if the worst group scores under this.", panel=GATES
    )
    fail_over: OptionalNumber = OptionalNumber(
        "Fail if the worst group's error is over this.", panel=GATES
    )

    @classmethod
    def layered(cls, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Self:
        """No metric has both limits, so either one replaces the config's."""
        limits = {"fail_under", "fail_over"}
        if limits & given.keys():
            defaults = {name: value for name, value in defaults.items() if name not in limits}
        return super().layered(defaults, given)


class GapOptions(LimitOptions):
    max_gap: OptionalNumber = OptionalNumber(
        "Fail if the best and worst groups are further apart than this.", minimum=0, panel=GATES
    )


class DropOptions(RankOptions):
    max_drop: OptionalNumber = OptionalNumber(
        "How much worse than the baseline's the worst-group score may be, in the metric's units. "
        "Default 0.",
        minimum=0,
        panel=GATES,
    )
    max_group_drop: OptionalNumber = OptionalNumber(
        "Fail if any one group is worse than in the baseline by more than this.",
        minimum=0,
        panel=GATES,
    )
    beyond_noise: Flag = Flag(
        "Fail on a drop only if sampling noise cannot explain it.", panel=GATES
    )


class BaselineOptions(DropOptions):
    baseline: Thing = Thing(
        "An earlier JSON report. Fail if the worst group is now worse than it was.",
        metavar="REPORT",
        panel=GATES,
        file="input",
    )
    baseline_optional: Flag = Flag(
        "If the baseline file does not exist yet, go on with the other gates.", panel=GATES
    )


class GateOptions(BaselineOptions, GapOptions):
    """All the gates on a set of groups."""
