"""What `train` found."""

from typing import Literal, TypeAlias

import msgspec

from shiftaudit.results.scores import Grouped, Key, Score, Worst

Settings: TypeAlias = dict[str, int | float]


class Calibration(msgspec.Struct, frozen=True, kw_only=True):
    """Whether the probabilities on the test rows can be taken at their word."""

    ece: Score
    #: The mean probability of the positive class, and that class's true share. With more than two
    #: classes: the mean probability of the predicted class, and how often it is right.
    predicted: float
    observed: float


class ErrorGroup(msgspec.Struct, frozen=True, kw_only=True):
    key: Key
    #: The group's training rows, and how many of them are in the error set.
    n: int
    errors: int


class ErrorSet(msgspec.Struct, frozen=True, kw_only=True):
    """The training rows that JTT's first model got wrong, the fullest group first."""

    n: int
    errors: int
    groups: list[ErrorGroup]


class FlatnessPoint(msgspec.Struct, frozen=True, kw_only=True):
    """The mean rise in training loss at this distance from the weights, over random directions."""

    radius: float
    rise: float | None
    low: float | None
    high: float | None


class TrainedMethod(msgspec.Struct, frozen=True, kw_only=True):
    method: str
    #: What validation chose, with the epoch or epochs of the best seed.
    settings: Settings
    #: Means over the seeds. Null if every run diverged.
    test: Grouped | None
    #: The worst validation group. Null too if the method was fitted to the validation rows.
    validation: Worst | None = None
    #: The rows whose groups the method had to know.
    needs_groups_in: list[Literal["training", "validation"]]
    #: How many points its grid had, and the runs that diverged.
    tried: int
    diverged: list[Settings]
    #: Each seed's own worst test group.
    worst_by_seed: list[float | None] = []
    #: Its share of the way from ERM's worst group to Group DRO's, if that is longer than noise.
    gap_closed: float | None = None
    calibration: Calibration | None = None
    error_set: ErrorSet | None = None
    flatness: list[FlatnessPoint] = []


class Training(msgspec.Struct, frozen=True, kw_only=True):
    methods: list[TrainedMethod]
    #: The method with the best worst group on the validation rows.
    chosen: str
    #: How many rows were for `train`, `validation` and `test`.
    rows: dict[str, int]
    repeats: int

    def test_of(self, method: str) -> Grouped | None:
        return next((each.test for each in self.methods if each.method == method), None)

    @property
    def chosen_test(self) -> Grouped:
        test = self.test_of(self.chosen)
        assert test is not None, "a method that diverged is never chosen"
        return test
