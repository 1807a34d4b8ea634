"""The options of `shift`."""

from shiftaudit.options.gating import GATES
from shiftaudit.options.kinds import Flag, Number, OptionalCount
from shiftaudit.options.pairs import PairOptions

TESTS = "Tests"
DEFAULT_SAMPLE = 20_000


class ShiftOptions(PairOptions):
    """Say whether the current data differ from the reference, and in what way."""

    essentials = ("split", "features", "exclude", "label", "fail_on_shift", "output")
    examples = (
        "shiftaudit shift train.parquet today.parquet --fail-on-shift",
        "shiftaudit shift sales.csv --split year --label sold",
    )

    alpha: Number = Number(
        "The chance of a false alarm, over all the tests together.",
        default=0.05,
        minimum=1e-12,
        maximum=0.5,
        panel=TESTS,
    )
    min_effect: Number = Number(
        "A KS distance, total variation or AUC − 0.5 of this or less is negligible.",
        default=0.05,
        minimum=0,
        maximum=0.49,
        panel=TESTS,
    )
    no_classifier: Flag = Flag(
        "Test each column alone. That is faster, and blind to changes in how they go together.",
        panel=TESTS,
    )
    sample: OptionalCount = OptionalCount(
        f"The most rows of each side that the classifier uses. Default: {DEFAULT_SAMPLE:,}.",
        minimum=100,
        metavar="ROWS",
        panel=TESTS,
    )
    fail_on_shift: Flag = Flag("Fail if the data have shifted.", panel=GATES)
