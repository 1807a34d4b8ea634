"""The `corrupt` command."""

from functools import partial

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.api.vetting import vet_gates
from shiftaudit.gates.corrupt import judge
from shiftaudit.options.corrupt import CorruptOptions
from shiftaudit.results.corrupt import Robustness
from shiftaudit.results.record import Findings
from shiftaudit.views.corrupt import view
from shiftaudit.views.tidy.corrupt import tidy


def _find(options: CorruptOptions) -> Findings[Robustness]:
    from shiftaudit.audits.corrupt import run

    return run(options, partial(vet_gates, COMMAND, options))


COMMAND: Audit[CorruptOptions, Robustness] = Audit(
    name="corrupt",
    options=CorruptOptions,
    result=Robustness,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
corrupt = as_function(CorruptOptions, COMMAND)
