"""The kind of problem that a table's columns describe, and how to read them for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self, TypeAlias

Kind: TypeAlias = Literal["binary", "multiclass", "regression", "value"]
#: Whether labels are taken as classes or as numbers.
Family: TypeAlias = Literal["classes", "numbers"]
#: Something that a metric may need of the table.
Need: TypeAlias = Literal[
    "pred", "score", "probability", "positive", "interval", "value", "pass_fail", "direction"
]

#: What to say when the table has nothing for a need.
ABSENT: Mapping[Need, str] = {
    "pred": "predictions. Name their column with --pred.",
    "score": "scores or probabilities. Name their column with --score.",
    "interval": "a prediction interval. Name its columns with --lower and --upper.",
    "value": "a ready per-row result. Name its column with --value.",
    "pass_fail": "labels, or a --value column that holds pass and fail. Try --metric mean.",
    "direction": "to know which way is better. Add --direction higher or --direction lower.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    kind: Kind
    #: Class names by code. A binary task's positive class has code 1.
    classes: tuple[str, ...] = ()
    #: The labels that count as positive; empty if nobody has said.
    positive: tuple[str, ...] = ()
    #: The code of each label, as written in the table and as shown.
    codes: Mapping[str, int] = field(default_factory=dict)
    #: A score at or above this is a positive prediction.
    threshold: float | None = None
    #: The column of predictions, unless scores or a model give them.
    pred: str | None = None
    scores: tuple[str, ...] = ()
    #: With one score for each class, the code that each belongs to.
    score_codes: tuple[int, ...] = ()
    #: For a ready per-row value: which way is better, and the texts that mean pass or fail.
    direction: str | None = None
    marks: Mapping[str, int] = field(default_factory=dict)
    #: What the table cannot give a metric, each as the end of "The metric X needs ...".
    lacks: Mapping[Need, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def without_scores(self, why: str) -> Self:
        """For a model that turns out to give no probabilities."""
        return replace(self, lacks={**self.lacks, "score": why, "probability": why})
