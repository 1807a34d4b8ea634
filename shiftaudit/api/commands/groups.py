"""The `groups` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.gates.groups import judge
from shiftaudit.options.groups import GroupsOptions
from shiftaudit.results.record import Findings
from shiftaudit.results.scores import Grouped
from shiftaudit.views.groups import view
from shiftaudit.views.tidy.scores import tidy_grouped


def _find(options: GroupsOptions) -> Findings[Grouped]:
    from shiftaudit.audits.groups import run

    return run(options)


COMMAND = Audit(
    name="groups",
    options=GroupsOptions,
    result=Grouped,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy_grouped,
)
groups = as_function(GroupsOptions, COMMAND)
