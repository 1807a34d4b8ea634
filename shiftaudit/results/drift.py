"""What `drift` found."""

from typing import Literal, TypeAlias

import msgspec

from shiftaudit.results.scores import Key, Scale, Scored, Worst, key_text

#: `category` is one category's share of the rows; `new` is that of all the reference lacks.
Aspect: TypeAlias = Literal["mean", "spread", "missing", "category", "new"]


class Batch(Scored, frozen=True, kw_only=True):
    """A watched batch. `n` counts the rows behind its metrics, or all of them if it has none."""

    batch: str
    rows: int
    alarm: bool
    performance_alarm: bool
    #: The strongest evidence as a share of what an alarm needs; null if nothing was judged.
    level: float | None
    performance_level: float | None
    #: The worst group by the primary metric.
    worst: Worst | None


class Reference(Scored, frozen=True, kw_only=True):
    rows: int
    #: Empty for a reference table.
    batches: list[str]
    #: How many more batches a state waits for before it starts to watch.
    awaited: int = 0


class Change(msgspec.Struct, frozen=True, kw_only=True):
    """One side of a column in its own units: a mean, a standard deviation or a share."""

    aspect: Aspect
    categories: list[str]
    reference: float | None
    #: In the batch of the first alarm.
    at_alarm: float | None
    #: In each watched batch.
    values: list[float | None]


class Episode(msgspec.Struct, frozen=True, kw_only=True):
    first_alarm: str
    likely_start: str
    #: Whether the last batch is in alarm too.
    ongoing: bool


class MovedColumn(Episode, frozen=True, kw_only=True):
    column: str
    #: Whether it is the model's score or prediction rather than a feature.
    of_model: bool
    changes: list[Change]


class Fall(Episode, frozen=True, kw_only=True):
    """A change for the worse in the primary metric."""

    #: Empty for all rows; null for the groups that the reference lacks, taken together.
    key: Key | None
    reference: float | None
    at_alarm: float | None


class MonitorOutcome(msgspec.Struct, frozen=True, kw_only=True):
    monitor: str
    first_alarm: str | None
    alarms: int
    first_performance_alarm: str | None
    performance_alarms: int


class Drift(msgspec.Struct, frozen=True, kw_only=True):
    first_alarm: str | None
    first_performance_alarm: str | None
    batches: list[Batch] = []
    reference: Reference
    #: The columns that were watched.
    columns: list[str] = []
    #: Those that raised an alarm, earliest first.
    moved: list[MovedColumn] = []
    falls: list[Fall] = []
    primary: str | None = None
    scales: dict[str, Scale] = {}
    monitors: list[MonitorOutcome] = []
    #: The latest batch whose performance was judged, if the labels of later ones are overdue.
    labels_stopped_after: str | None = None


def group_text(key: Key | None) -> str:
    return "new or rare groups" if key is None else key_text(key)
