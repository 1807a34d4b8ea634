"""What `estimate` found."""

import msgspec

from shiftaudit.results.scores import Grouped, Scored


class Estimated(Scored, frozen=True, kw_only=True):
    """Performance on the current rows if one assumption holds."""

    contradicted: bool
    #: Why the assumption is contradicted, or why it gives no number.
    reason: str | None
    effective_sample_size: float | None
    #: A group's `n` counts its current rows.
    by_group: Grouped

    @property
    def stands(self) -> bool:
        return self.reason is None


class Estimates(msgspec.Struct, frozen=True, kw_only=True):
    covariate: Estimated
    label: Estimated

    @property
    def by_name(self) -> dict[str, Estimated]:
        return {"covariate": self.covariate, "label": self.label}


class ClassShare(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    reference: float
    #: Estimated under label shift, with a 95% interval.
    current: float
    low: float
    high: float


class Estimation(msgspec.Struct, frozen=True, kw_only=True):
    estimates: Estimates
    #: Measured, not estimated.
    reference: Scored
    #: How many equally weighted reference rows the importance weights are worth.
    effective_sample_size: float
    #: The share of current rows that are unlike any reference row.
    unsupported: float
    class_shares: list[ClassShare]
