"""The `logo` command."""

from functools import partial

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.api.vetting import vet_gates
from shiftaudit.gates.logo import judge
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.logo import Logo
from shiftaudit.results.record import Findings
from shiftaudit.views.logo import view
from shiftaudit.views.tidy.logo import tidy


def _find(options: LogoOptions) -> Findings[Logo]:
    from shiftaudit.audits.logo import run

    return run(options, partial(vet_gates, COMMAND, options))


COMMAND: Audit[LogoOptions, Logo] = Audit(
    name="logo", options=LogoOptions, result=Logo, find=_find, judge=judge, view=view, tidy=tidy
)
logo = as_function(LogoOptions, COMMAND)
