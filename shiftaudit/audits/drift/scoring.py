"""Each batch's scores: overall, in its worst group, and as the performance streams need them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from shiftaudit.audits.drift.outputs import Labelled
from shiftaudit.audits.drift.state import Scoring, Summary, packed
from shiftaudit.audits.ignoring import exclusions_for, ignored_groups
from shiftaudit.audits.streams.performance import PerformanceStreams
from shiftaudit.metrics.evaluator import measure
from shiftaudit.metrics.summary import MeasuredGrouping, worst_of
from shiftaudit.options.drift import DriftOptions
from shiftaudit.results.scores import Worst
from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.groupings import Grouping


class Scorer:
    def __init__(
        self, labelled: Labelled, groupings: Sequence[Grouping], size: int, options: DriftOptions
    ) -> None:
        """The table's first `size` rows are the reference."""
        self._labelled, self._min_size = labelled, options.min_size
        self._metrics = labelled.plan.metrics
        self._groupings = [grouping.take(labelled.rows) for grouping in groupings]
        exclusions = exclusions_for(groupings, options)
        self._ignored = [ignored_groups(grouping, exclusions) for grouping in groupings]
        self._streams = PerformanceStreams(
            self._metrics[0],
            [grouping.take(slice(size)) for grouping in groupings],
            exclusions,
        )
        self.scoring = Scoring(
            primary=self._metrics[0].name,
            scales={metric.name: metric.scale for metric in self._metrics},
            keys=self._streams.keys,
        )

    def performance(self, bounds: Ints) -> list[bytes]:
        rows, batch = self._within(bounds)
        groupings = [grouping.take(rows) for grouping in self._groupings]
        predictions = self._labelled.predictions.take(rows)
        measured = self._streams.read(predictions, batch, len(bounds) - 1, groupings)
        return [packed(part) for part in measured]

    def added_to(self, summaries: list[Summary], bounds: Ints) -> list[Summary]:
        rows, batch = self._within(bounds)
        if not len(batch):
            return summaries
        predictions = self._labelled.predictions.take(rows)
        scores = measure(predictions, batch, len(summaries), self._metrics).scored()
        spans = pairwise(self._labelled.rows.searchsorted(bounds))
        return [
            replace(
                summary, performance=performance, scored=scored, worst=self._worst(slice(*span))
            )
            if scored.n
            else summary
            for summary, performance, scored, span in zip(
                summaries, self.performance(bounds), scores, spans, strict=True
            )
        ]

    def _within(self, bounds: Ints) -> tuple[slice, Ints]:
        """The labelled rows of these batches, and the batch of each."""
        ends = self._labelled.rows.searchsorted(bounds)
        return slice(ends[0], ends[-1]), np.repeat(np.arange(len(ends) - 1), np.diff(ends))

    def _worst(self, rows: slice) -> Worst | None:
        if not self._groupings:
            return None
        predictions, metric = self._labelled.predictions.take(rows), self._metrics[0]
        present, included = [], []
        for grouping, ignored in zip(self._groupings, self._ignored, strict=True):
            groups, codes = np.unique(grouping.codes[rows], return_inverse=True)
            measured = measure(predictions, codes, len(groups), [metric])
            values = [grouping.values[group] for group in groups.tolist()]
            present.append(MeasuredGrouping(grouping.columns, values, measured))
            included.append(~ignored[groups] & (measured.sizes >= self._min_size))
        return worst_of(metric, present, np.concatenate(included))
