"""The `shift` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.gates.shift import judge
from shiftaudit.options.shift import ShiftOptions
from shiftaudit.results.record import Findings
from shiftaudit.results.shift import Shift
from shiftaudit.views.shift import view
from shiftaudit.views.tidy.shift import tidy


def _find(options: ShiftOptions) -> Findings[Shift]:
    from shiftaudit.audits.shift import run

    return run(options)


COMMAND = Audit(
    name="shift",
    options=ShiftOptions,
    result=Shift,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
shift = as_function(ShiftOptions, COMMAND)
