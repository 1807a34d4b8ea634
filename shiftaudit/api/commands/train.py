"""The `train` command."""

from functools import partial

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.api.vetting import vet_gates
from shiftaudit.gates.train import judge
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.record import Findings
from shiftaudit.results.train import Training
from shiftaudit.views.tidy.train import tidy
from shiftaudit.views.train import view


def _find(options: TrainOptions) -> Findings[Training]:
    from shiftaudit.audits.train import run

    return run(options, partial(vet_gates, COMMAND, options))


COMMAND: Audit[TrainOptions, Training] = Audit(
    name="train",
    options=TrainOptions,
    result=Training,
    find=_find,
    judge=judge,
    view=view,
    tidy=tidy,
)
train = as_function(TrainOptions, COMMAND)
