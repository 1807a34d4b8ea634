"""The few kinds of block that views are made of and formats draw.

Every string here is plain text and may come from a user's data: formats escape it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from shiftaudit.results.record import Gate

#: `good` and `bad` for what passed and failed, `warn` for what deserves a look.
Tone: TypeAlias = Literal["plain", "good", "warn", "bad", "muted"]
TidyRow: TypeAlias = dict[str, str | float | bool | None]


@dataclass(frozen=True, slots=True)
class Heading:
    text: str


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True)
class Facts:
    """Labelled one-line statements."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class Cell:
    """A number as it is shown, and the value that it sorts by."""

    text: str
    value: float | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """Strings are aligned left and cells right."""

    cells: Sequence[str | Cell]
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True, kw_only=True)
class Table:
    """Rows and columns both come most important first: a narrow format cuts from the end."""

    columns: Sequence[str]
    rows: Sequence[Row]
    #: What a row is, for "and 12 more groups".
    noun: str = "row"
    #: Rows that the view has already cut.
    more: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Interval:
    """A value and its interval. A missing bound is unbounded; a missing value is undefined."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True, slots=True)
class Mark:
    """A labelled line across a chart, such as a gate's limit or the first alarm."""

    label: str
    at: float
    tone: Tone = "muted"


@dataclass(frozen=True, slots=True, kw_only=True)
class IntervalChart:
    """A table with an interval bar in each row, all on one axis."""

    table: Table
    #: One for each row of the table.
    intervals: Sequence[Interval]
    axis: str
    #: How many of the table's columns stand left of the bar. These are never cut.
    bar_after: int
    marks: Sequence[Mark] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Point:
    x: float
    y: float | None
    low: float | None = None
    high: float | None = None
    #: `bad` singles a point out, as for an alarm.
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True)
class Curve:
    label: str
    points: Sequence[Point]


@dataclass(frozen=True, slots=True, kw_only=True)
class CurveChart:
    """Curves with interval bands. With `x_labels` it is a timeline, and x counts from 0."""

    title: str
    x_axis: str
    y_axis: str
    curves: Sequence[Curve]
    x_labels: Sequence[str] = ()
    x_marks: Sequence[Mark] = ()
    y_marks: Sequence[Mark] = ()
    #: Values that the y axis must reach, so that charts side by side can share a scale.
    y_reach: Sequence[float] = ()
    #: What the key calls the points that are singled out.
    singled_out: str = ""
    #: False for the many small charts that only a page has room for.
    essential: bool = True


Block: TypeAlias = Heading | Note | Facts | Table | IntervalChart | CurveChart


@dataclass(frozen=True, slots=True, kw_only=True)
class View:
    """What an audit has to say: its finding in a sentence or two, then the evidence."""

    headline: str
    blocks: Sequence[Block]
    tone: Tone = "plain"


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """One audit, ready for any format. Draw it in this order."""

    title: str
    #: `none` when no gate was set; `error` when the audit could not run.
    verdict: Literal["pass", "fail", "none", "error"]
    headline: str
    tone: Tone
    gates: Sequence[Gate]
    #: What was read and inferred.
    facts: Facts
    blocks: Sequence[Block]
    notes: Sequence[str]
    #: Makes every number of the result as tidy rows.
    tidy: Callable[[], list[TidyRow]]
    #: True for the page that sums up the audits that follow it.
    overview: bool = False
