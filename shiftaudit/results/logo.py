"""What `logo` finds."""

from collections.abc import Collection, Sequence
from itertools import chain
from typing import Literal, TypeAlias

import msgspec

from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.exclusions import parse_key
from shiftaudit.results.scores import SIGNIFICANCE, Group, Grouped, Key, Score, Scored
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing

Tag: TypeAlias = Literal["interpolation", "extrapolation", "unseen"]
TAGS: tuple[Tag, ...] = ("interpolation", "extrapolation", "unseen")
#: Where the predictions came from: our refits, the table (`vouched` by --out-of-fold), or nowhere.
Basis: TypeAlias = Literal["refitted", "vouched", "not held out", "folds only"]


class Position(msgspec.Struct, frozen=True, kw_only=True):
    """Where a fold lies among the training values of one ordered column."""

    column: str
    side: Literal["below", "between", "above"]
    #: To the nearest training value; for a bin, from the value in it that is furthest from one.
    distance: float | None
    #: `day` for dates and `step` for --order; otherwise the column's own.
    unit: str | None = None


class Placement(msgspec.Struct, frozen=True, kw_only=True):
    """A fold, before anything is fitted."""

    key: Key
    tag: Tag
    positions: list[Position]


class Fold(Group, frozen=True, kw_only=True, omit_defaults=True):
    #: Its place in the target's own order, and its `fold` in --write-rows.
    index: int
    tag: Tag
    positions: list[Position]
    #: The same rows' scores when the table is split at random.
    in_distribution: Scored | None
    #: How much worse the primary metric is held out than in distribution.
    gap: float | None = None
    #: One-sided, paired by row, and corrected for the number of folds.
    gap_p_value: float | None = None
    #: The share of its rows that have a feature outside the training range.
    outside_range: float | None = None
    #: That share for each of the features most often outside.
    outside_by_feature: dict[str, float] = msgspec.field(default_factory=dict)
    #: The share of its rows whose cluster is also in training.
    shared_clusters: float | None = None
    #: Classes that it holds and the training rows lack.
    unseen_classes: list[str] = msgspec.field(default_factory=list)
    #: Why it could not be fitted.
    failure: str | None = None

    @property
    def is_hurt(self) -> bool:
        """Whether it does worse held out, by more than sampling noise."""
        return self.gap_p_value is not None and self.gap_p_value <= SIGNIFICANCE


class TagSummary(msgspec.Struct, frozen=True, kw_only=True):
    """Means of the primary metric over one tag's ranked folds, each with equal weight."""

    folds: int
    mean: float | None
    in_distribution: float | None
    gap: float | None


class Generalisation(Grouped, frozen=True, kw_only=True):
    """One target's folds. `overall` pools their predictions."""

    groups: list[Fold]  # type: ignore[assignment]
    column: str
    #: The target's columns that have an order.
    ordered: list[str]
    tags: dict[Tag, TagSummary]
    #: The pooled scores when the table is split at random.
    in_distribution: Scored | None = None
    #: With repeated runs: the primary metric's mean over the folds, with its error across runs.
    over_folds: Score | None = None
    features: list[str] = msgspec.field(default_factory=list)
    #: Features that alone all but determine the label.
    giveaways: list[str] = msgspec.field(default_factory=list)


class Logo(msgspec.Struct, frozen=True, kw_only=True):
    basis: Basis
    targets: list[Generalisation]


def giveaway_text(features: Sequence[str]) -> str:
    return (
        f"The label can be read from one feature alone: {listing(features)}. If that is a leak, "
        "these scores mean nothing: leave it out with --exclude."
    )


def for_each_target(options: LogoOptions, targets: Sequence[Collection[str]]) -> list[LogoOptions]:
    """The options with only those of `--ignore-group` that name the target's own columns."""
    columns = dict.fromkeys(chain(*targets))
    named = {text: set(parse_key(text, columns, "--ignore-group")) for text in options.ignore_group}
    own = [[text for text in named if named[text].issubset(target)] for target in targets]
    for text in named.keys() - chain(*own):
        raise InputError(f"--ignore-group {text} spans two targets. Give it once for each.")
    return [options.replace(ignore_group=texts) for texts in own]
