"""Notes on what the monitors cannot promise of this stream."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from shiftaudit.audits.drift.explaining import Onset
from shiftaudit.audits.drift.monitors import Evidence
from shiftaudit.audits.drift.state import Summary
from shiftaudit.results.wording import number
from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.phrases import first_few, listing
from shiftaudit.stats.sequential.readings import pooled
from shiftaudit.stats.sequential.rhythm import FEWEST_FOR_CARRY, find_rhythm

#: A column whose reference batches differ by more standard deviations than this is hard to watch.
_RESTLESS = 0.5


#: So is one whose batches are allowed this correlation.
_WANDERING = 0.75


#: The reference's scores are unsteady if two differ, beyond chance, by this many row deviations.
_UNSTEADY = 0.25
_FEW, _ENOUGH_ROWS = 10, 30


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
