"""The options of `slices`."""

from shiftaudit.options.gating import GATES, LimitOptions
from shiftaudit.options.kinds import Count, OptionalNumber
from shiftaudit.options.modelling import FeatureOptions
from shiftaudit.options.scoring import ReadyScoreOptions

SEARCH = "Search"


class SlicesOptions(LimitOptions, FeatureOptions, ReadyScoreOptions):
    """Find where the model does worst: search half the rows, and confirm on the rest."""

    essentials = ("label", "pred", "metric", "features", "exclude", "fail_under", "output")
    examples = (
        "shiftaudit slices preds.parquet",
        "shiftaudit slices preds.parquet --exclude notes --fail-under 0.7",
    )

    depth: Count = Count(
        "The most conditions in a rule; a range counts as one.",
        default=3,
        minimum=1,
        maximum=3,
        panel=SEARCH,
    )
    min_size: Count = Count(
        "Pass over slices that hold fewer rows than about this, of those that the metric counts: "
        "for recall, the positives.",
        default=20,
        minimum=2,
        metavar="ROWS",
        panel=SEARCH,
    )
    fail_under: OptionalNumber = OptionalNumber(
        "Fail if a confirmed slice, or the whole table, scores under this.", panel=GATES
    )
    fail_over: OptionalNumber = OptionalNumber(
        "Fail if a confirmed slice's error, or the whole table's, is over this.", panel=GATES
    )
