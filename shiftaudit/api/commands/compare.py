"""The `compare` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.gates.compare import judge
from shiftaudit.options.compare import CompareOptions
from shiftaudit.results.compare import Comparison
from shiftaudit.results.record import Findings
from shiftaudit.views.compare import view
from shiftaudit.views.tidy.compare import tidy


def _find(options: CompareOptions) -> Findings[Comparison]:
    from shiftaudit.audits.compare import run

    return run(options)


COMMAND = Audit(
    name="compare",
    options=CompareOptions,
    result=Comparison,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
compare = as_function(CompareOptions, COMMAND)
