"""What lies behind the alarms, in the columns' and the metric's own units."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from shiftaudit.audits.drift.monitors import Evidence
from shiftaudit.audits.drift.state import Scoring, Summary
from shiftaudit.audits.drift.summarising import Summarised
from shiftaudit.audits.streams.inputs import Stream
from shiftaudit.audits.streams.performance import pooled_metric
from shiftaudit.metrics.measured import plain
from shiftaudit.results.drift import Change, Fall, MovedColumn
from shiftaudit.results.wording import number
from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.errors import first_few, listing
from shiftaudit.stats.sequential.readings import Alarms, Readings, pooled
from shiftaudit.stats.sequential.rhythm import FEWEST_FOR_CARRY, find_rhythm

_MOST_CHANGES = 3
_MOST_CATEGORIES = 5
#: A column whose reference batches differ by more standard deviations than this is hard to watch.
_RESTLESS = 0.5
#: So is one whose batches are allowed this correlation.
_WANDERING = 0.75
_FEW, _ENOUGH_ROWS = 10, 30
#: The reference's scores are unsteady if two differ, beyond chance, by this many row deviations.
_UNSTEADY = 0.25


@dataclass(frozen=True, slots=True)
class Onset:
    """A subject's first alarm."""

    subject: int
    start: int
    first: int
    ongoing: bool

    @property
    def batches(self) -> slice:
        return slice(self.start, self.first + 1)

    def named(self, labels: Sequence[str]) -> dict[str, Any]:
        return {
            "first_alarm": labels[self.first],
            "likely_start": labels[self.start],
            "ongoing": self.ongoing,
        }


def onsets(alarms: Alarms) -> list[Onset]:
    """Earliest first, and among those the one with the most evidence."""
    raised, found = alarms.raised, []
    for subject in np.flatnonzero(raised.any(axis=0)).tolist():
        first = int(raised[:, subject].argmax())
        last = np.flatnonzero(np.isfinite(alarms.level[:, subject]))[-1]
        found.append(
            Onset(subject, int(alarms.start[first, subject]), first, bool(raised[last, subject]))
        )
    return sorted(found, key=lambda onset: (onset.first, -alarms.level[onset.first, onset.subject]))


def moved_column(
    onset: Onset,
    evidence: Evidence,
    natural: Floats,
    summarised: Summarised,
    summaries: Sequence[Summary],
    labels: Sequence[str],
) -> MovedColumn:
    column = summarised.streams.columns[onset.subject]
    own = slice(*evidence.bounds[onset.subject : onset.subject + 2])
    before, during = evidence.reference.only(own), evidence.batches.only(own).take(onset.batches)
    streams = summarised.streams.streams[own]
    was = pooled(summarised.reference.natural[:, own], before.rows)
    new = [name for s in summaries[onset.batches] for name in s.new_categories.get(column, ())]
    return MovedColumn(
        column=column,
        of_model=column not in summarised.features,
        changes=[
            Change(
                aspect=streams[index].aspect,
                categories=_categories(streams[index], new),
                reference=plain(was)[index],
                at_alarm=plain(natural[onset.first, own])[index],
                values=plain(natural[:, own][:, index]),
            )
            for index in _largest_changes(before, during)
        ],
        **onset.named(labels),
    )


def _largest_changes(before: Readings, during: Readings) -> list[int]:
    """The stream that moved most for its noise, and any that moved half as much."""
    gap = pooled(during.value, during.rows) - pooled(before.value, before.rows)
    variance = pooled(before.row_variance, before.rows) + pooled(during.row_variance, during.rows)
    effects = np.nan_to_num(np.abs(gap) / np.sqrt(variance + 1e-4))
    ranked = np.argsort(-effects.round(9), kind="stable")[:_MOST_CHANGES]
    return [int(index) for index in ranked if effects[index] >= effects.max() / 2]


def _categories(stream: Stream, new: Sequence[str]) -> list[str]:
    names = dict.fromkeys(new) if stream.aspect == "new" else stream.categories
    return list(names)[:_MOST_CATEGORIES]


def fall(
    onset: Onset, scoring: Scoring, reference: Floats, measured: Floats, labels: Sequence[str]
) -> Fall:
    """`reference` is measured as one batch."""
    earlier = (
        reference if np.isfinite(reference[:, onset.subject, 0]).any() else measured[: onset.start]
    )
    return Fall(
        key=scoring.keys[onset.subject],
        reference=plain(pooled_metric(earlier))[onset.subject],
        at_alarm=plain(measured[onset.first, :, 0])[onset.subject],
        **onset.named(labels),
    )


def dependence_notes(found: Sequence[Onset], evidence: Evidence, names: Sequence[str]) -> list[str]:
    """Names what wandered or cycled before its alarm, where --alpha does not hold."""
    by_lag: dict[int, list[str]] = {}
    for onset in found:
        values = evidence.before(onset.start).value[:, evidence.bounds[onset.subject]]
        if not evidence.broken[onset.first, onset.subject] and (lag := find_rhythm(values)):
            by_lag.setdefault(lag, []).append(names[onset.subject])
    notes = []
    if wandering := by_lag.pop(1, None):
        notes.append(
            f"Autocorrelated before the alarm: {listing(wandering)}. Each batch resembled the "
            "last, so such movement may be usual here, and false alarms are likelier than --alpha. "
            f"Longer batches help, and for inputs a reference of well over {FEWEST_FOR_CARRY}."
        )
    for lag, seasonal in sorted(by_lag.items()):
        notes.append(
            f"Seasonal before the alarm: {listing(seasonal)}, about every {lag} batches. False "
            "alarms are likelier than --alpha unless a batch spans the whole season."
        )
    return notes


def carry_notes(evidence: Evidence, columns: Sequence[str]) -> list[str]:
    names = list(compress(columns, evidence.carry[evidence.bounds[:-1]] > _WANDERING))
    note = (
        f"Within the reference, {listing(names)} already wandered or had a trend. That is allowed "
        "for, so a slow move there must go further to raise an alarm."
    )
    return [note] if names else []


def restless_notes(evidence: Evidence, columns: Sequence[str]) -> list[str]:
    """Names the columns in which only a large change could raise an alarm."""
    reference = evidence.reference
    deviations = (reference.value - pooled(reference.value, reference.rows)) ** 2
    row_variance = pooled(reference.row_variance, reference.rows)
    between = pooled(deviations - row_variance / np.maximum(reference.rows, 1), reference.rows)
    restless = (between > _RESTLESS**2 * row_variance)[evidence.bounds[:-1]]
    names = list(compress(columns, restless))
    if not names:
        return []
    return [
        f"Within the reference, {listing(names)} already moved by over {_RESTLESS} standard "
        "deviations between batches, so only larger changes there raise an alarm."
    ]


def unsteady_notes(reference: Floats, metric: str) -> list[str]:
    """From the metric, its rows and its standard error in each part of the reference."""
    value, rows, se = reference[np.isfinite(reference).all(axis=1) & (reference[:, 1] >= _FEW)].T
    if len(value) < 2:
        return []
    apart = (value - 2 * se).max() - (value + 2 * se).min()
    if apart <= _UNSTEADY * np.sqrt(np.mean(se**2 * rows)):
        return []
    return [
        f"Within the reference, {metric} already ranged from {number(value.min())} to "
        f"{number(value.max())}, so only a larger fall raises an alarm. If some of that was not "
        "normal, choose a reference without it: --reference-batches or --reference."
    ]


def broken_notes(evidence: Evidence, columns: Sequence[str]) -> list[str]:
    names = list(compress(columns, evidence.broken.sum(axis=0)))
    note = (
        f"Stuck at one value, or far outside the reference's range: {listing(names)}. "
        "If that is a code for a missing value, name it with --na."
    )
    return [note] if names else []


def creep_notes(found: Sequence[Onset], evidence: Evidence, columns: Sequence[str]) -> list[str]:
    """Names the columns that went far from the reference too gradually for an alarm."""
    reference, batches = evidence.reference, evidence.batches
    squares = (batches.value - pooled(reference.value, reference.rows)) ** 2
    row_variance = pooled(reference.row_variance, reference.rows)
    far = (squares > row_variance) & (row_variance > 0) & (batches.rows >= _ENOUGH_ROWS)
    crept = far.sum(axis=0)[evidence.bounds[:-1]] > 0
    crept[[onset.subject for onset in found]] = False
    names = list(compress(columns, crept))
    if not names:
        return []
    return [
        f"At times over a standard deviation from the reference, with no alarm: {listing(names)}. "
        "The move was brief, or gradual enough to pass for the usual variation between batches."
    ]


def new_category_notes(summaries: Sequence[Summary]) -> list[str]:
    by_column: dict[str, dict[str, None]] = {}
    for summary in summaries:
        for column, names in summary.new_categories.items():
            by_column.setdefault(column, {}).update(dict.fromkeys(names))
    parts = [f"{listing(list(names)[:3])} in {column!r}" for column, names in by_column.items()]
    return (
        [f"Categories that the reference lacks include {first_few(parts, 8, '; ')}."]
        if parts
        else []
    )
