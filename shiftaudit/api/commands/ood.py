"""The `ood` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.gates.ood import judge
from shiftaudit.options.ood import OodOptions
from shiftaudit.results.ood import Strangeness
from shiftaudit.results.record import Findings
from shiftaudit.views.ood import view
from shiftaudit.views.tidy.ood import tidy


def _find(options: OodOptions) -> Findings[Strangeness]:
    from shiftaudit.audits.ood import run

    return run(options)


COMMAND = Audit(
    name="ood",
    options=OodOptions,
    result=Strangeness,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
ood = as_function(OodOptions, COMMAND)
