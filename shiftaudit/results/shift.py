"""What `shift` found."""

from typing import Literal, TypeAlias

import msgspec

from shiftaudit.results.scores import Scale, Score, Scored
from shiftaudit.runtime.phrases import first_few

Kind: TypeAlias = Literal["none", "covariate", "label", "conditional", "unclear"]


class Test(msgspec.Struct, frozen=True, kw_only=True):
    #: The effect size, from 0 to 1.
    statistic: float
    p_value: float
    #: Allows for every other test behind the verdict.
    p_adjusted: float
    #: Both significant and more than negligible.
    shifted: bool


class Profile(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One column on one side."""

    missing: float
    #: For numbers.
    quartiles: list[float] = []
    mean: float | None = None
    #: For categories: the share of the level that moved most.
    share: float | None = None


class ColumnShift(Test, frozen=True, kw_only=True):
    """A column's test of its values, or of its gaps if only those moved."""

    column: str
    test: Literal["ks", "homogeneity", "missingness"]
    reference: Profile
    current: Profile
    missingness: Test | None
    #: The category whose share moved most.
    level: str | None = None
    #: The commonest few categories that the reference lacks.
    new_levels: list[str] = []


class Driver(msgspec.Struct, frozen=True, kw_only=True):
    column: str
    #: How much AUC the classifier loses when this column is shuffled.
    auc_drop: float


class ClassifierTest(Test, frozen=True, kw_only=True):
    auc: float
    #: The rows of each side that it worked on: half to fit, and half to test.
    reference_rows: int
    current_rows: int
    drivers: list[Driver]


class Diagnosis(msgspec.Struct, frozen=True, kw_only=True):
    kind: Kind
    reason: str
    #: Whether p(y | x) moved, which covariate shift rules out.
    label_given_inputs: Test
    #: Whether p(x | y) moved, which label shift rules out.
    inputs_given_label: Test


class Performance(msgspec.Struct, frozen=True, kw_only=True):
    """The change in the primary metric, and how much of it the inputs explain."""

    metric: str
    scale: Scale
    reference: Scored
    current: Scored
    change: Score
    #: Both null where the reference does not cover the current inputs.
    explained: Score
    rest: Score


class Shift(msgspec.Struct, frozen=True, kw_only=True):
    shifted: bool
    #: Shifted ones first, then by effect size.
    features: list[ColumnShift]
    classifier: ClassifierTest | None
    #: The model's outputs.
    scores: list[ColumnShift]
    embedding: ClassifierTest | None
    label: ColumnShift | None
    diagnosis: Diagnosis | None
    performance: Performance | None

    @property
    def findings(self) -> list[str]:
        """What moved, in a few words each."""
        moved = [feature.column for feature in self.features if feature.shifted]
        found = [first_few(moved, 3)] if moved else []
        if self.classifier and self.classifier.shifted and not moved:
            found.append("how the features go together")
        if self.embedding and self.embedding.shifted:
            found.append("the embedding")
        if any(score.shifted for score in self.scores):
            found.append("the model's output")
        if self.label and self.label.shifted:
            found.append("the label")
        if self.diagnosis and self.diagnosis.kind == "conditional":
            found.append("how the label depends on the inputs")
        return found
