"""The result of `compare`."""

import msgspec

from shiftaudit.results.scores import Grouped, Key, Score


class Difference(Score, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """A model's score less the baseline's on the same rows, with its own 95% interval."""

    #: Two-sided.
    p_value: float | None
    #: The same, corrected for the number of groups and models.
    p_adjusted: float | None
    #: One-sided, that the model is the worse of the two, and corrected likewise.
    p_worse: float | None


class Change(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What a model changes in one set of rows."""

    key: Key
    n: int
    #: Rows that went from wrong to right; for amounts, rows whose error shrank.
    fixed: int | None
    broken: int | None
    differences: dict[str, Difference]
    #: Why the user's options leave this group out of the tests and the gates.
    excluded: str | None = None


class Changes(msgspec.Struct, frozen=True, kw_only=True):
    overall: Change
    #: The greatest harm first.
    groups: list[Change]


def unscored(model: Grouped) -> int:
    """In how many of the ranked groups the primary metric is undefined."""
    metric = model.primary
    return sum(g.excluded is None and g.metrics[metric].value is None for g in model.groups)


class ComparedModel(Grouped, frozen=True, kw_only=True):
    name: str
    #: From 1. Ties share a rank; null where the metric has no better or worse.
    rank_by_worst_group: int | None
    rank_by_average: int | None
    #: Against the baseline, which has none.
    changes: Changes | None

    def leads_only_by_worst_group(self, other: "ComparedModel") -> bool:
        """Whether this model is ahead of the other by worst group, and behind it on average."""
        ahead = (self.rank_by_worst_group or 0) < (other.rank_by_worst_group or 0)
        return ahead and (self.rank_by_average or 0) > (other.rank_by_average or 0)


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    #: Best worst group first.
    models: list[ComparedModel]
    #: The name of the model that the others are compared with.
    baseline: str
    #: False if some model is ahead of another on average and behind it on the worst group.
    rankings_agree: bool

    @property
    def first(self) -> ComparedModel:
        return next(model for model in self.models if model.name == self.baseline)
