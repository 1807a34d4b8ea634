"""The options of `report`."""

from typing import Any

from shiftaudit.options.base import Options
from shiftaudit.options.kinds import Flag, Option, Things


class ReportOptions(Options):
    """Turn saved reports into one page."""

    essentials = ("output", "gate")
    examples = ("shiftaudit report groups.json shift.json -o page.html",)

    reports: Things = Things(
        "JSON reports of any commands.", metavar="REPORT...", positional=True, file="input"
    )
    gate: Flag = Flag("Exit 1 if any of the reports did not pass.")

    @classmethod
    def declared(cls) -> dict[str, Option[Any, Any]]:
        """Nothing is computed, so there is no seed and no use for more cores."""
        return {n: option for n, option in super().declared().items() if n not in ("seed", "jobs")}
