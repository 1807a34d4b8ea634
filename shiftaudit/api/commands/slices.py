"""The `slices` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.gates.slices import judge
from shiftaudit.options.slices import SlicesOptions
from shiftaudit.results.record import Findings
from shiftaudit.results.slices import Slices
from shiftaudit.views.slices import view
from shiftaudit.views.tidy.slices import tidy


def _find(options: SlicesOptions) -> Findings[Slices]:
    from shiftaudit.audits.slices import run

    return run(options)


COMMAND = Audit(
    name="slices",
    options=SlicesOptions,
    result=Slices,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
slices = as_function(SlicesOptions, COMMAND)
