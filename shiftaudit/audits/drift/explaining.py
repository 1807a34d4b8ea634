"""What lies behind the alarms, in the columns' and the metric's own units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftaudit.audits.drift.monitors import Evidence
from shiftaudit.audits.drift.state import Scoring, Summary
from shiftaudit.audits.drift.summarising import Summarised
from shiftaudit.audits.streams.inputs import Stream
from shiftaudit.audits.streams.performance import pooled_metric
from shiftaudit.metrics.measured import plain
from shiftaudit.results.drift import Change, Fall, MovedColumn
from shiftaudit.runtime.arrays import Floats
from shiftaudit.stats.sequential.readings import Alarms, Readings, pooled

_MOST_CHANGES = 3
_MOST_CATEGORIES = 5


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
