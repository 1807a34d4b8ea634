"""The `estimate` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.gates.estimate import judge
from shiftaudit.options.estimate import EstimateOptions
from shiftaudit.results.estimate import Estimation
from shiftaudit.results.record import Findings
from shiftaudit.views.estimate import view
from shiftaudit.views.tidy.estimate import tidy


def _find(options: EstimateOptions) -> Findings[Estimation]:
    from shiftaudit.audits.estimate import run

    return run(options)


COMMAND = Audit(
    name="estimate",
    options=EstimateOptions,
    result=Estimation,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
estimate = as_function(EstimateOptions, COMMAND)
