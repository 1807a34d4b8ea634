"""Runs the monitors over every batch's summary, and says what they found."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shiftaudit.audits.drift import explaining
from shiftaudit.audits.drift.lateness import labels_stopped_after
from shiftaudit.audits.drift.monitors import Evidence, run_monitor
from shiftaudit.audits.drift.notes import (
    broken_notes,
    carry_notes,
    creep_notes,
    dependence_notes,
    new_category_notes,
    restless_notes,
    unsteady_notes,
)
from shiftaudit.audits.drift.state import Scoring, Seen, Summary, unpacked
from shiftaudit.audits.drift.summarising import Summarised
from shiftaudit.audits.streams.performance import as_readings, with_stand_ins
from shiftaudit.metrics.measured import plain
from shiftaudit.options.drift import MONITORS, DriftOptions
from shiftaudit.results.drift import Batch, Drift, Fall, MonitorOutcome, Reference, group_text
from shiftaudit.runtime.arrays import Floats
from shiftaudit.stats.sequential.readings import Alarms
from shiftaudit.stats.sequential.repeated import z_tests
from shiftaudit.stats.sequential.rhythm import carry_over


def conclude(
    watched: Sequence[Seen], summarised: Summarised, reference: Reference, options: DriftOptions
) -> tuple[Drift, list[str]]:
    """The result and its notes. They depend on the summaries alone, however those were come by."""
    labels = [batch.label for batch in watched]
    summaries = [batch.summary or summarised.summaries[batch.label] for batch in watched]
    columns, scoring = summarised.streams.columns, summarised.scoring
    inputs, natural = _input_evidence(summaries, summarised)
    names = MONITORS if options.all_monitors else (options.monitor,)
    # Each kind of alarm gets half, so that the chance of any false one is still alpha.
    alpha = options.alpha / 2 if summarised.has_outputs else options.alpha
    on_inputs = {name: run_monitor(name, inputs, options, alpha) for name in names}
    moves = explaining.onsets(on_inputs[options.monitor])
    notes = [
        *broken_notes(inputs, columns),
        *dependence_notes(moves, inputs, columns),
        *(carry_notes(inputs, columns) if options.monitor == "cusum" else ()),
        *creep_notes(moves, inputs, columns),
        *restless_notes(inputs, columns),
        *new_category_notes(summaries),
    ]

    nothing = Alarms(level=np.full((len(labels), 1), np.nan), start=np.zeros((len(labels), 1), int))
    on_performance = dict.fromkeys(names, nothing)
    falls: list[Fall] = []
    if scoring:
        shape = len(scoring.keys), 3
        usual = unpacked(summarised.reference_performance, *shape)
        usual = with_stand_ins(usual, scoring.keys, scoring.scales[scoring.primary])
        usual, whole = usual[:-1], usual[-1:]
        measured = unpacked([summary.performance for summary in summaries], *shape)
        evidence = _performance_evidence(usual, measured, scoring)
        on_performance = {name: run_monitor(name, evidence, options, alpha) for name in names}
        drops = explaining.onsets(on_performance[options.monitor])
        falls = [explaining.fall(onset, scoring, whole, measured, labels) for onset in drops]
        subjects = [f"{scoring.primary} of {group_text(key)}" for key in scoring.keys]
        notes += dependence_notes(drops, evidence, subjects)
        notes += unsteady_notes(usual[:, 0], scoring.primary)

    outcomes = {
        name: _outcome(name, on_inputs[name], on_performance[name], labels) for name in names
    }
    levels = [_levels(alarms[options.monitor]) for alarms in (on_inputs, on_performance)]
    batches = [_batch(*each) for each in zip(watched, summaries, *levels, strict=True)]
    result = Drift(
        first_alarm=outcomes[options.monitor].first_alarm,
        first_performance_alarm=outcomes[options.monitor].first_performance_alarm,
        batches=batches,
        reference=reference,
        columns=columns,
        moved=[
            explaining.moved_column(onset, inputs, natural, summarised, summaries, labels)
            for onset in moves
        ],
        falls=falls,
        primary=scoring.primary if scoring else None,
        scales=scoring.scales if scoring else {},
        monitors=list(outcomes.values()),
        labels_stopped_after=labels_stopped_after(batches, options),
    )
    return result, notes


def _input_evidence(
    summaries: Sequence[Summary], summarised: Summarised
) -> tuple[Evidence, Floats]:
    streams, reference = summarised.streams, summarised.reference.readings
    stacked = unpacked([summary.inputs for summary in summaries], 4, len(streams.streams))
    value, rows, row_variance, natural = np.moveaxis(stacked, 1, 0)
    evidence = Evidence(
        reference=reference,
        batches=replace(reference, value=value, rows=rows, row_variance=row_variance),
        p_values=unpacked([summary.p_values for summary in summaries], len(streams.columns)),
        bounds=streams.bounds,
        broken=streams.broken(summarised.reference.natural, natural, rows),
        carry=carry_over(reference.value),
    )
    return evidence, natural


def _performance_evidence(usual: Floats, measured: Floats, scoring: Scoring) -> Evidence:
    readings = as_readings(
        np.concatenate([usual, measured]), scoring.primary, scoring.scales[scoring.primary]
    )
    reference, batches = readings.take(slice(len(usual))), readings.take(slice(len(usual), None))
    return Evidence(
        reference=reference,
        batches=batches,
        p_values=z_tests(reference, batches),
        bounds=np.arange(len(scoring.keys) + 1),
        broken=np.zeros(batches.value.shape, dtype=bool),
        # A slow fall in performance matters even if it looks like wandering.
        carry=np.zeros(len(scoring.keys)),
    )


def _outcome(
    monitor: str, inputs: Alarms, performance: Alarms, labels: Sequence[str]
) -> MonitorOutcome:
    return MonitorOutcome(
        monitor=monitor,
        first_alarm=None if inputs.first is None else labels[inputs.first],
        alarms=int(inputs.raised.any(axis=1).sum()),
        first_performance_alarm=None if performance.first is None else labels[performance.first],
        performance_alarms=int(performance.raised.any(axis=1).sum()),
    )


def _levels(alarms: Alarms) -> list[float | None]:
    return plain(np.fmax.reduce(alarms.level, axis=1))


def _batch(
    seen: Seen, summary: Summary, level: float | None, performance_level: float | None
) -> Batch:
    return Batch(
        n=summary.scored.n if summary.scored else seen.rows,
        metrics=summary.scored.metrics if summary.scored else {},
        batch=seen.label,
        rows=seen.rows,
        alarm=(level or 0) >= 1,
        performance_alarm=(performance_level or 0) >= 1,
        level=level,
        performance_level=performance_level,
        worst=summary.worst,
    )
