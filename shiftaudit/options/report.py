"""The options of `report`."""

from shiftaudit.options.base import Options
from shiftaudit.options.kinds import Flag, Things


class ReportOptions(Options):
    """Turn saved reports into one page."""

    withheld = ("seed", "jobs")
    essentials = ("output", "gate")
    examples = ("shiftaudit report groups.json shift.json -o page.html",)

    reports: Things = Things(
        "JSON reports of any commands.", metavar="REPORT...", positional=True, file="input"
    )
    gate: Flag = Flag("Exit 1 if any of the reports did not pass.")
