"""The options of `logo`."""

from shiftaudit.options.base import RowOutputOptions, SchedulerOptions
from shiftaudit.options.gating import GateOptions
from shiftaudit.options.kinds import Flag, OptionalCount, Pairs, Texts
from shiftaudit.options.modelling import MODEL, ModelOptions
from shiftaudit.options.scoring import GROUPS, ReadyScoreOptions

#: The `--model` that fits nothing.
NO_MODEL = "none"


class LogoOptions(SchedulerOptions, RowOutputOptions, GateOptions, ModelOptions, ReadyScoreOptions):
    """Leave one group out: will it work on a device or temperature that it never saw?

    Refits a model with each value of --target held out in turn, and tells interpolation from
    extrapolation. If the table has predictions, and you give neither --model nor --features, it
    scores those instead. --model none only makes the folds, for --write-rows.
    """

    essentials = ("target", "label", "model", "features", "metric", "fail_under", "output")
    examples = (
        "shiftaudit logo cells.csv --target temperature --model linear",
        "shiftaudit logo cells.csv --target device --model gbm --fail-under 0.8",
        "shiftaudit logo cells.csv --target device --model none --write-rows folds.csv",
    )

    target: Texts = Texts(
        "What to generalise to: the column whose values are held out in turn. "
        "A comma crosses columns; repeating audits each separately.",
        metavar="COLUMNS",
        panel=GROUPS,
    )
    order: Pairs = Pairs(
        "Put a text target in order, as in low,mid,high or load=low,mid,high.",
        metavar="VALUES",
        panel=GROUPS,
    )
    unordered: Flag = Flag(
        "The target's numbers or dates are only names, so no fold is an extrapolation.",
        panel=GROUPS,
    )
    max_folds: OptionalCount = OptionalCount(
        "Refuse a target with more values than this. Default: 100 if it is ordered, else 1,000.",
        minimum=2,
        panel=GROUPS,
    )
    out_of_fold: Flag = Flag(
        "Vouch that each prediction in the table came from a model that never saw the row's group.",
        panel=MODEL,
    )
    align: Flag = Flag(
        "Standardise the features within each group. This is domain adaptation: it uses the "
        "held-out inputs, though never their labels.",
        panel=MODEL,
    )
