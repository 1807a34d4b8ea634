"""The `drift` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.gates.drift import judge
from shiftaudit.options.drift import DriftOptions
from shiftaudit.results.drift import Drift
from shiftaudit.results.record import Findings
from shiftaudit.views.drift import view
from shiftaudit.views.tidy.drift import tidy


def _find(options: DriftOptions) -> Findings[Drift]:
    from shiftaudit.audits.drift import run

    return run(options)


COMMAND = Audit(
    name="drift",
    options=DriftOptions,
    result=Drift,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
drift = as_function(DriftOptions, COMMAND)
