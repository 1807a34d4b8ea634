"""Fails on an alarm, and on a stream that could not be judged."""

from shiftaudit.gates.common import some, verdict
from shiftaudit.options.drift import DriftOptions
from shiftaudit.results.drift import Drift, group_text
from shiftaudit.results.record import Gate
from shiftaudit.runtime.phrases import counted


def judge(drift: Drift, _baseline: Drift | None, options: DriftOptions) -> list[Gate]:
    """Any alarm so far fails, so that a run with a state agrees with one pass over everything."""
    gates = {"inputs": _inputs, "performance": _performance}
    return [gates[kind](drift, options) for kind in dict.fromkeys(options.fail_on)]


def _inputs(drift: Drift, options: DriftOptions) -> Gate:
    levels = [batch.level for batch in drift.batches if batch.level is not None]
    judged = len(levels)
    failures = _undecided(levels, options) if judged else ["No batch has been watched yet."]
    if drift.first_alarm is not None:
        names = [moved.column for moved in drift.moved if moved.first_alarm == drift.first_alarm]
        failures.append(f"Alarm at batch {drift.first_alarm}: {some(names)}.")
    return verdict("fail-on inputs", failures, _quiet(judged))


def _performance(drift: Drift, options: DriftOptions) -> Gate:
    levels = [b.performance_level for b in drift.batches if b.performance_level is not None]
    judged = len(levels)
    unlabelled = ["Performance could not be judged: too few batches have labels."]
    failures = _undecided(levels, options) if judged else unlabelled
    first = drift.first_performance_alarm
    if first is not None:
        names = [group_text(fall.key) for fall in drift.falls if fall.first_alarm == first]
        failures.append(f"Alarm at batch {first} on {drift.primary}: {some(names)}.")
    elif reason := _undefined_lately(drift) or _overdue(drift):
        failures.append(reason)
    unjudged = len(drift.batches) - judged
    rest = f" {unjudged:,} more had too few labels to judge." if unjudged else ""
    return verdict("fail-on performance", failures, _quiet(judged) + rest)


def _undecided(levels: list[float], options: DriftOptions) -> list[str]:
    """Even a huge step can take two batches, so a job that sees one at a time would never fail."""
    if options.monitor != "cusum" or len(levels) > 1 or not 0.5 <= levels[0] < 1:
        return []
    return ["The only batch so far is unlike the reference: one more like it would be an alarm."]


def _quiet(judged: int) -> str:
    return f"No alarm in {counted(judged, 'batch', 'batches')}."


def _overdue(drift: Drift) -> str | None:
    if (latest := drift.labels_stopped_after) is None:
        return None
    since = [batch.batch for batch in reversed(drift.batches)].index(latest)
    return (
        f"Labels have stopped: the {counted(since, 'batch', 'batches')} after {latest} had too "
        "few to judge. If labels always take that long, say so with --label-delay."
    )


def _undefined_lately(drift: Drift) -> str | None:
    """Why the latest labelled batch has no score. A short one at the end is passed over."""
    labelled = [batch for batch in drift.batches if batch.metrics]
    if len(labelled) > 1 and labelled[-1].n * 2 < labelled[-2].n:
        labelled.pop()
    if not (labelled and drift.primary):
        return None
    reason = labelled[-1].metrics[drift.primary].reason
    return reason and f"{drift.primary} is undefined in batch {labelled[-1].batch} ({reason})."
