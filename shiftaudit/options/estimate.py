"""The options of `estimate`."""

from shiftaudit.options.base import OUTPUT, RowOutputOptions
from shiftaudit.options.gating import LimitOptions
from shiftaudit.options.kinds import Text
from shiftaudit.options.pairs import PairOptions
from shiftaudit.options.scoring import GroupOptions


class EstimateOptions(RowOutputOptions, PairOptions, LimitOptions, GroupOptions):
    """Estimate performance on current data that have no labels, under two stated assumptions."""

    essentials = ("split", "by", "label", "pred", "metric", "fail_under", "write_rows", "output")
    examples = (
        "shiftaudit estimate test.parquet today.parquet --by device --fail-under 0.8",
        "shiftaudit estimate train.csv today.csv --label y --write-rows weighted.csv",
    )

    write_rows: Text = Text(
        "Write the reference rows here with a `weight` to refit on, as .csv or .parquet.",
        metavar="FILE",
        panel=OUTPUT,
        file="output",
    )
    reweight_for: Text = Text(
        "The shift that the written weights undo; covariate by default.",
        choices=("covariate", "label"),
        panel=OUTPUT,
    )
    write_probabilities: Text = Text(
        "Write the current rows here, with their probabilities rescaled to the new class shares.",
        metavar="FILE",
        panel=OUTPUT,
        file="output",
    )
