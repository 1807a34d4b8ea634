"""Options that cut a table into batches in time order, and set how they are watched."""

from datetime import timedelta

from shiftaudit.options.kinds import Count, Number, Option, OptionalCount, Scalar, Text
from shiftaudit.options.modelling import ModelOptions
from shiftaudit.options.scoring import GroupOptions, ScoreOptions

BATCHES = "Batches"
MONITOR = "Monitor"
DEFAULT_REFERENCE_BATCHES = 10
_UNITS = {"d": 86_400, "h": 3_600, "min": 60, "s": 1}


class Duration(Option[Scalar | timedelta, str | None]):
    """A span such as 14d, which Python may give as a timedelta."""

    def check(self, given: object) -> str:
        if not isinstance(given, timedelta):
            if not isinstance(given, str) and not hasattr(given, "__float__"):
                raise self.refuse(given, "a span such as 14d, or a number")
            return str(given)
        seconds = given.total_seconds()
        for unit, length in _UNITS.items():
            if seconds >= 0 and seconds % length == 0:
                return f"{int(seconds // length)}{unit}"
        raise self.refuse(given, "a whole number of seconds, 0 or more")


class StreamOptions(ModelOptions, GroupOptions, ScoreOptions):
    batch: Text = Text("Column that names each row's batch.", metavar="COLUMN", panel=BATCHES)
    time: Text = Text(
        "Column with each row's time; Date,Time joins two. Use with --every or --batch-size.",
        metavar="COLUMNS",
        panel=BATCHES,
    )
    every: Duration = Duration(
        "Length of a batch: 15min, 6h, 1d, 1w, 1mo, weekly, or a number if --time holds numbers.",
        metavar="SPAN",
        panel=BATCHES,
    )
    batch_size: OptionalCount = OptionalCount(
        "Cut the rows into batches of this many, numbered from 0.",
        minimum=1,
        metavar="ROWS",
        panel=BATCHES,
    )
    reference_batches: OptionalCount = OptionalCount(
        f"The first this many batches are the reference. Default {DEFAULT_REFERENCE_BATCHES}, "
        "or a third of a table that has no more than that.",
        minimum=1,
        metavar="N",
        panel=BATCHES,
    )
    alpha: Number = Number(
        "Chance of any false alarm within the horizon, over all that is watched.",
        default=0.05,
        minimum=1e-12,
        maximum=0.5,
        panel=MONITOR,
    )
    horizon: Count = Count(
        "Number of batches that --alpha covers.",
        default=100,
        minimum=1,
        maximum=10**9,
        metavar="BATCHES",
        panel=MONITOR,
    )
    min_change: Number = Number(
        "A change under this many standard deviations never adds up to an alarm.",
        default=0.03,
        minimum=0,
        metavar="SD",
        panel=MONITOR,
    )
