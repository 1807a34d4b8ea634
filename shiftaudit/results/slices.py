"""The result of `slices`."""

import msgspec

from shiftaudit.results.scores import Scale, Scored


class Slice(Scored, frozen=True, kw_only=True):
    """`n` and the scores are of the confirming rows, which had no say in choosing the rule."""

    #: As `--where` takes it.
    rule: str
    columns: list[str]
    #: How many scored rows of the whole table meet the rule.
    rows: int
    share_of_rows: float
    #: Its part of all the wrong rows, or of the total error. Null if the table shows neither.
    share_of_errors: float | None
    #: How many standard errors its mean loss lies above that of the other rows.
    excess: float
    #: One-sided, and corrected for the number of rules that could have been confirmed.
    p_adjusted: float


class Slices(msgspec.Struct, frozen=True, kw_only=True):
    primary: str
    #: Confirmed ones only, the greatest excess first.
    slices: list[Slice]
    #: All the scored rows.
    overall: Scored
    #: The confirming rows that are in no slice.
    rest: Scored
    scales: dict[str, Scale]
    search_rows: int
    confirming_rows: int
    #: How many rules the search put forward.
    candidates: int
