"""When a policy refits. Each decision rests on the batches before it, and on arrived labels."""

import numpy as np

from shiftaudit.audits.backtest.history import History, Service
from shiftaudit.audits.backtest.policies import Rule
from shiftaudit.audits.ignoring import exclusions_for
from shiftaudit.audits.streams.inputs import InputStreams
from shiftaudit.audits.streams.performance import PerformanceStreams, as_readings, with_stand_ins
from shiftaudit.audits.streams.reference import FEWEST_REFERENCE_ROWS, reference_parts
from shiftaudit.audits.streams.spans import Span
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import score
from shiftaudit.models.base import Output
from shiftaudit.models.features import Features
from shiftaudit.models.scoring import with_output
from shiftaudit.models.splits import hold_out
from shiftaudit.options.backtest import BacktestOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import Scale
from shiftaudit.runtime.arrays import Ints
from shiftaudit.stats.sequential.cusum import REFERENCE_PARTS, Cusum
from shiftaudit.stats.sequential.readings import Readings

#: Drift is lasting once its alarm has gained or held evidence for this many batches.
_LASTING = 3
_BATCHES_AT_A_TIME = 16
_HELD_OUT = 0.2


def scheduled(history: History, span: Span) -> list[int]:
    batches = [history.reference]
    for batch in range(history.reference + 1, history.calendar.batches):
        if history.calendar.has_passed(span, batches[-1], batch):
            batches.append(batch)
    return batches[1:]


def after_drift(history: History, features: Features, options: BacktestOptions) -> list[int]:
    """`features` are of all the rows, since inputs need no label."""
    batches = [history.reference]
    while (batch := _next_drift(history, features, batches[-1], options)) is not None:
        batches.append(batch)
    return batches[1:]


def _next_drift(
    history: History, features: Features, since: int, options: BacktestOptions
) -> int | None:
    """The batches just before a refit are the reference until the next."""
    bounds, last = history.calendar.bounds, history.calendar.batches - 1
    enough = int(bounds.searchsorted(bounds[since] - FEWEST_REFERENCE_ROWS, "right")) - 1
    parts = reference_parts(bounds[max(0, min(since - history.reference, enough)) : since + 1])
    streams = InputStreams(features.take(slice(parts[0], parts[-1])), options.workers)
    monitor = _cusum(streams.read(features, parts).readings, options)
    run, before = np.zeros((2, len(streams.streams)))
    for start in range(since, last, _BATCHES_AT_A_TIME):
        coming = bounds[start : min(start + _BATCHES_AT_A_TIME, last) + 1]
        levels = monitor.watch(streams.read(features, coming).readings).level
        for batch, level in enumerate(levels, start):
            # An alarm lingers after one odd batch, but its evidence fades.
            run, before = (run + 1) * ((level >= 1) & ~(level < before)), level
            if run.max() >= _LASTING:
                return batch + 1
    return None


def _cusum(reference: Readings, options: BacktestOptions) -> Cusum:
    return Cusum(
        reference, alpha=options.alpha, horizon=options.horizon, min_change=options.min_change
    )


def next_drop(
    history: History, when: Rule, service: Service, metric: Metric, options: BacktestOptions
) -> int | None:
    """The batch before which a drop in the model's performance shows.

    What to expect of it comes from a twin that is fitted without some of its latest rows.
    """
    since = service.start
    held, expected = _held_out(history, service.rule, since, options.seed)
    usual = with_output(history.truth.take(held), expected)
    served = history.rows_between(since, history.calendar.batches)
    later = with_output(history.truth.take(served), history.predict(service.fitted, served))
    ends = history.places.searchsorted(history.calendar.bounds[since:]) - served.start
    batch_of = np.repeat(np.arange(len(ends) - 1), np.diff(ends))

    before = [grouping.take(held) for grouping in history.groupings]
    exclusions = exclusions_for(before, options) if before else Exclusions()
    streams = PerformanceStreams(metric, before, exclusions)
    after = [grouping.take(served) for grouping in history.groupings]
    measured = streams.read(later, batch_of, len(ends) - 1, after)
    if when.amount is None:
        parts = np.arange(len(held)) * REFERENCE_PARTS // len(held)
        normal = streams.read(usual, parts, REFERENCE_PARTS, before)
        normal = with_stand_ins(normal, streams.keys, metric.scale)
        readings = as_readings(np.concatenate([normal, measured]), metric.name, metric.scale)
        monitor = _cusum(readings.take(slice(REFERENCE_PARTS)), options)
        first = monitor.watch(readings.take(slice(REFERENCE_PARTS, None))).first
    else:
        value = score(usual, [metric]).metrics[metric.name].value
        limit = np.nan if value is None else _limit(value, when.amount, when.relative, metric.scale)
        dropped = (metric.scale.badness(found) > limit for found in measured[:, 0, 0])
        first = next((index for index, is_drop in enumerate(dropped) if is_drop), None)
    return None if first is None else _once_labelled(history, since + first)


def _limit(expected: float, amount: float, relative: bool, scale: Scale) -> float:
    best = scale.maximum if scale.direction == "higher" else scale.minimum
    return scale.badness(expected) + amount * (abs(expected - (best or 0)) if relative else 1)


def _held_out(history: History, rule: Rule, since: int, seed: int) -> tuple[Ints, Output]:
    training = history.training_rows(rule, since)
    recent = history.calendar.window_start(Span(history.reference), history.calendar.arrived(since))
    latest = training[min(int(history.places[training].searchsorted(recent)), len(training) - 2) :]
    clusters = history.truth.take(latest).cluster
    held = latest[hold_out(len(latest), _HELD_OUT, seed=seed, clusters=clusters)]
    twin = history.fit(rule, np.setdiff1d(training, held, assume_unique=True))
    return held, history.predict(twin, held)


def _once_labelled(history: History, batch: int) -> int | None:
    """The first batch that begins after all of this one's labels have arrived."""
    calendar = history.calendar
    later = range(batch + 1, calendar.batches)
    return next((b for b in later if calendar.arrived(b) >= calendar.bounds[batch + 1]), None)
