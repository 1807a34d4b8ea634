"""The options of `ood`."""

from shiftaudit.options.base import RowOutputOptions
from shiftaudit.options.gating import GATES, LimitOptions
from shiftaudit.options.kinds import Choice, Number, OptionalNumber, Texts
from shiftaudit.options.modelling import MODEL
from shiftaudit.options.pairs import PairOptions
from shiftaudit.options.scoring import COLUMNS, GroupOptions, Metrics


class OodOptions(RowOutputOptions, PairOptions, LimitOptions, GroupOptions):
    """Flag the current rows that lie outside the reference data."""

    withheld = ("fail_under",)
    essentials = (
        "split",
        "method",
        "alpha",
        "by",
        "embedding",
        "fail_over",
        "write_rows",
        "output",
    )
    examples = (
        "shiftaudit ood train.parquet today.parquet --by device --write-rows scored.csv",
        "shiftaudit ood train.parquet today.parquet --embedding vector --fail-over 0.2",
    )

    method: Choice = Choice(
        "How a row is scored. max-probability is the weak one: models are often sure far "
        "from their data.",
        default="knn",
        choices=("knn", "mahalanobis", "density", "ensemble", "max-probability"),
    )
    alpha: Number = Number(
        "The share of rows to flag when nothing has shifted.",
        default=0.05,
        minimum=1e-6,
        maximum=0.5,
    )
    members: Texts = Texts(
        "For --method ensemble: columns with your own ensemble's outputs, as in a,b,c. "
        "Left out, an ensemble is fitted to the reference labels.",
        metavar="COLUMNS",
        panel=MODEL,
    )
    metric: Texts = Metrics(
        "Where the current rows have labels, what to measure on the flagged rows and the others.",
        metavar="NAME",
        panel=COLUMNS,
    )
    fail_over: OptionalNumber = OptionalNumber(
        "Fail if more than this share of any group's rows is flagged.", panel=GATES
    )
