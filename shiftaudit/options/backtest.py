"""The options of `backtest`."""

from shiftaudit.options.base import RowOutputOptions, SchedulerOptions
from shiftaudit.options.kinds import Texts
from shiftaudit.options.streams import Duration, StreamOptions

POLICIES = "Policies"


class BacktestOptions(SchedulerOptions, RowOutputOptions, StreamOptions):
    """Replay history under retraining policies, and show which would have served best."""

    essentials = (
        "time",
        "every",
        "batch",
        "label",
        "model",
        "reference_batches",
        "retrain",
        "train_on",
        "label_delay",
        "output",
    )
    examples = (
        "shiftaudit backtest log.parquet --time timestamp --every 1w --label demand",
        "shiftaudit backtest log.parquet --time timestamp --every 1d --label demand --model gbm "
        "--retrain every=1mo --retrain drop --train-on window=6mo --label-delay 14d",
    )

    retrain: Texts = Texts(
        "When to refit; repeatable: never, every=SPAN, drift (lasting input drift), drop (a "
        "performance alarm), drop=0.05 (a batch that much worse than expected) or drop=25% (that "
        "much more error). A span is a number of batches, or a time such as 3mo. "
        "Default: one of each kind.",
        metavar="WHEN",
        panel=POLICIES,
    )
    train_on: Texts = Texts(
        "What to refit on; repeatable: all, window=SPAN, or decay=SPAN (the weights' half-life). "
        "Default: one of each.",
        metavar="ROWS",
        panel=POLICIES,
    )
    label_delay: Duration = Duration(
        "How long a label takes to arrive: a number of batches, or a time such as 14d.",
        metavar="SPAN",
        panel=POLICIES,
    )
