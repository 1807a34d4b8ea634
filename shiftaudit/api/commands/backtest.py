"""The `backtest` command."""

from shiftaudit.api.calling import as_function
from shiftaudit.api.command import Audit
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.results.backtest import Backtest
from shiftaudit.results.record import Findings
from shiftaudit.views.backtest import view
from shiftaudit.views.tidy.backtest import tidy


def _find(options: BacktestOptions) -> Findings[Backtest]:
    from shiftaudit.audits.backtest import run

    return run(options)


COMMAND = Audit(
    name="backtest",
    options=BacktestOptions,
    result=Backtest,
    find=_find,
    judge=lambda *_: [],
    view=view,
    tidy=tidy,
)
backtest = as_function(BacktestOptions, COMMAND)
