"""What `backtest` found."""

import msgspec

from shiftaudit.results.scores import Grouped, Score, Worst

#: The column that periods go by in group keys.
PERIOD = "period"


class Refit(msgspec.Struct, frozen=True, kw_only=True):
    """A new model against the one it replaced, on the rows that the new one went on to predict."""

    #: The first period that it served.
    period: str
    trained_on: int
    n: int
    new: Score
    old: Score
    #: Null if either score is undefined.
    worse: bool | None
    #: Of the paired test that the new one is worse, corrected over the policy's refits.
    p_worse: float


class Policy(Grouped, frozen=True, kw_only=True):
    policy: str
    refits: int
    comparisons: list[Refit]
    #: The worst of the --by groups, over all the periods.
    worst_group: Worst | None
    #: Of the paired test that it beats never refitting, corrected over the policies.
    p_better: float | None = None


class Backtest(msgspec.Struct, frozen=True, kw_only=True):
    #: Best first, by the primary metric over all the replayed rows.
    policies: list[Policy]
    #: The replayed periods, in order.
    periods: list[str]
    #: How many rows the model that every policy starts from was fitted on.
    first_trained_on: int
