"""Each policy's scores by period as tidy rows."""

from shiftaudit.results.backtest import Backtest
from shiftaudit.views.blocks import (
    TidyRow,
)
from shiftaudit.views.tidy.scores import tidy_grouped


def tidy(backtest: Backtest) -> list[TidyRow]:
    return [
        row | {"refits": policy.refits}
        for policy in backtest.policies
        for row in tidy_grouped(policy, {"policy": policy.policy})
    ]
