"""The result of `corrupt`."""

from typing import Literal, TypeAlias

import msgspec

from shiftaudit.results.scores import Grouped, Scale, Score, Scored, Worst

#: What a strength counts: a share of the values, a relative error, standard deviations,
#: multiples of the specified noise, one or other of those by column, or the user's own steps.
Unit: TypeAlias = Literal["share", "relative", "sd", "spec", "spec or sd", "own"]

ALL_AT_ONCE = "all at once"


class Point(Scored, frozen=True, kw_only=True):
    """The scores at one strength, averaged over the draws."""

    #: Negative for a systematic error downward.
    strength: float
    #: The share of the damaged columns' values that were pushed out of the training range.
    outside: float | None = None
    #: The worst group at this strength, by the primary metric.
    worst: Worst | None = None
    #: How many groups that should have been ranked had no value of it.
    undefined_groups: int = 0


class Loss(msgspec.Struct, frozen=True, kw_only=True):
    """What one curve comes to."""

    #: The strength nearest 0 at which the metric has worsened by the tolerance.
    knee: float | None
    #: The mean worsening over the range of strengths; null if the curve has a gap.
    area_lost: float | None


class Curve(Loss, frozen=True, kw_only=True):
    corruption: str
    #: Null when all the features are damaged at once, or the table came damaged.
    sensor: str | None
    features: list[str]
    unit: Unit
    #: By rising strength.
    points: list[Point]
    worst_group: Loss | None = None
    #: Gates read the curve as far as this strength, either way. Null is all of it.
    up_to: float | None = None
    #: Why the model could not be scored under this corruption.
    error: str | None = None

    @property
    def name(self) -> str:
        if not self.features:
            return self.corruption
        return f"{self.corruption} on {self.sensor or 'all features at once'}"


class Dependence(msgspec.Struct, frozen=True, kw_only=True):
    sensor: str
    features: list[str]
    #: The mean over its curves that have one.
    area_lost: float | None


class Augmented(msgspec.Struct, frozen=True, kw_only=True):
    """The same curves, in the same order, for the model refitted on damaged copies."""

    #: The strength of each corruption that it was trained on.
    trained_on: dict[str, float]
    not_trained_on: list[str]
    clean: Scored
    curves: list[Curve]


class Robustness(msgspec.Struct, frozen=True, kw_only=True):
    primary: str
    scale: Scale
    #: The worsening that marks a knee, in the metric's units.
    tolerance: float | None
    clean: Scored
    #: The clean scores by group.
    groups: Grouped | None
    curves: list[Curve]
    #: The sensor that the model depends on most comes first.
    sensors: list[Dependence] = []
    #: The options under which the same strength would be other damage.
    treatment: dict[str, str] = {}
    augmented: Augmented | None = None


def score_at(point: Point, metric: str, of_worst_group: bool) -> Score:
    return point.worst if of_worst_group and point.worst else point.metrics[metric]


def as_shown(strength: float, curve: Curve) -> float:
    return strength * 100 if curve.unit in ("share", "relative") else strength


def strength_text(strength: float, curve: Curve) -> str:
    """`25%`, `0.5 sd`, `-2x spec`."""
    sign = "+" if strength > 0 and curve.points[0].strength < 0 else ""
    suffix = {"share": "%", "relative": "%", "sd": " sd", "spec": "x spec", "spec or sd": "x"}
    return f"{sign}{as_shown(strength, curve):.10g}{suffix.get(curve.unit, '')}"


def knee_text(knee: float, curve: Curve) -> str:
    """Interpolation does not warrant more than two digits."""
    return strength_text(float(f"{knee:.2g}"), curve)
