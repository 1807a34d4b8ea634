"""What `ood` found."""

import msgspec

from shiftaudit.results.scores import Grouped

FLAG_RATE = "flag_rate"


class Strangeness(msgspec.Struct, frozen=True, kw_only=True):
    method: str
    flagged: Grouped
    #: The share that is flagged when nothing has shifted, at most.
    alpha: float
    #: A row is flagged if its score is over this.
    threshold: float
    #: The reference rows that were held apart to set the threshold.
    calibration_rows: int
    #: The chance of a flag rate this far from the held-apart rows' own, with no shift.
    p_value: float
    #: Where the current rows have labels: the model on the flagged rows and on the others.
    performance: Grouped | None
