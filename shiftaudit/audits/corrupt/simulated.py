"""Curves from a model, by damaging the features that it is given."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from shiftaudit.audits.corrupt import usage
from shiftaudit.audits.corrupt.augmenting import augment, plan_augmentation
from shiftaudit.audits.corrupt.corruptions.base import Conditions, Timeline
from shiftaudit.audits.corrupt.dataset import Dataset, Part, read_dataset
from shiftaudit.audits.corrupt.losses import Yardstick, rank_sensors
from shiftaudit.audits.corrupt.scoring import Scorer, followed_metrics
from shiftaudit.audits.corrupt.sensors import find_sensors
from shiftaudit.audits.corrupt.subject import Subject
from shiftaudit.audits.corrupt.tracing import Tracer
from shiftaudit.audits.corrupt.trials import Trial, plan_trials
from shiftaudit.metrics.evaluator import evaluate
from shiftaudit.metrics.notes import grouped_notes
from shiftaudit.models.base import Fitted, Model, Target
from shiftaudit.models.loading import open_model
from shiftaudit.models.own import Own
from shiftaudit.models.preprocessing import level_notes
from shiftaudit.models.scoring import Vetting, metrics_for, needs_proba, target_of, with_output
from shiftaudit.models.trained import TrainedModel
from shiftaudit.options.corrupt import DEFAULT_SPIKE_SIZE, CorruptOptions
from shiftaudit.results.corrupt import Augmented, Curve, Robustness
from shiftaudit.results.record import Findings
from shiftaudit.results.scores import Scored
from shiftaudit.runtime.parallel import Workers
from shiftaudit.tables.groupings import crossed
from shiftaudit.tables.source import Source
from shiftaudit.tables.usual_names import is_model_output

#: Damage is drawn again until it has met this many rows, by when luck hardly moves a curve.
_ROWS_TO_DAMAGE = 20_000
_MOST_REPEATS = 20


def simulate(source: Source, options: CorruptOptions, vet_gates: Vetting) -> Findings[Robustness]:
    model = open_model(options)
    if isinstance(model, Own) and isinstance(model.model, TrainedModel):
        options = _as_trained(model.model, source, options)
    usage.check_model(options, model)
    stand_in_notes = _stand_in_notes(source, options)
    data = read_dataset(source, model, options)
    vet_gates(data.plan.metrics[0].name, data.plan.metrics[0].scale, data.inferred)
    sensors = find_sensors(source, data.test.features, data.normal, options)
    trials, trial_notes = plan_trials(sensors, options)
    lessons = plan_augmentation(options.augment, trials, sensors)
    usage.check_corruptions(options, [trial.corruption for trial in [*trials, *lessons]])
    names = list(dict.fromkeys(trial.corruption.name for trial in trials))

    if data.training is None or model.ready:
        fitted = model.as_given(_target(data.test, data, options))
    else:
        fitted = model.fit(data.training.features, _target(data.training, data, options))
    tracer = _tracer(fitted, trials, data, options)
    curves = _trace(tracer, model, options)
    augmented = None
    if lessons and data.training:
        target = _target(data.training, data, options)
        conditions = _conditions(data.training, options)
        refitted = model.fit(
            *augment(data.training.features, target, lessons, conditions, options.seed)
        )
        after = replace(_tracer(refitted, trials, data, options), yardstick=tracer.yardstick)
        trained_on = {lesson.corruption.name: lesson.strengths[0] for lesson in lessons}
        augmented = Augmented(
            trained_on=trained_on,
            not_trained_on=[name for name in names if name not in trained_on],
            clean=Scored(n=after.clean.n, metrics=after.clean.metrics),
            curves=_trace(after, model, options),
        )

    metrics, groups = tracer.scorer.metrics, None
    notes = [*stand_in_notes, *data.notes, *trial_notes]
    if data.test.groupings:
        rows = with_output(data.test.rows, tracer.subject.clean)
        groups = evaluate(rows, data.test.groupings, metrics, options)
        notes += grouped_notes(groups, options)
    if not isinstance(model, Own):
        notes += level_notes(data.normal)
    if options.impute == "last" and not options.time:
        notes.append("--impute last takes the rows to be in time order. If not, add --time.")
    result = Robustness(
        primary=metrics[0].name,
        scale=metrics[0].scale,
        tolerance=tracer.yardstick.tolerance,
        clean=Scored(n=tracer.clean.n, metrics=tracer.clean.metrics),
        groups=groups,
        curves=curves,
        sensors=rank_sensors(curves),
        treatment=_treatment(trials, tracer.conditions, options),
        augmented=augmented,
    )
    inferred = {
        **data.inferred,
        "model": model.name,
        "metric": [metric.name for metric in metrics],
        "corruption": names,
        "repeats": 1 if all(t.corruption.systematic for t in trials) else tracer.repeats,
    }
    return Findings(result=result, inputs=data.inputs, inferred=inferred, notes=notes)


def _as_trained(model: TrainedModel, source: Source, options: CorruptOptions) -> CorruptOptions:
    """A model from `train` knows what it predicts, so the user need not say it again."""
    return options.replace(
        label=options.label or source.find(model.label),
        positive=options.positive or model.merged_positive,
    )


def _stand_in_notes(source: Source, options: CorruptOptions) -> list[str]:
    """A table's own predictions say nothing of how their model takes damage."""
    usual = filter(is_model_output, source.names)
    column = options.pred or next(iter(options.score), None) or next(usual, None)
    if options.model is not None or column is None:
        return []
    options.refuse(
        usage.GATE_OPTIONS,
        f"would judge a linear stand-in, not the model that made {column!r}. Name that model "
        "with --model, or say --model linear.",
    )
    return [
        f"These curves are of a linear stand-in, not of the model that made {column!r}. "
        "To test that one, name it with --model."
    ]


def _wants_proba(data: Dataset, options: CorruptOptions) -> bool:
    return needs_proba(data.plan.task, followed_metrics(data.plan.metrics, options))


def _target(part: Part, data: Dataset, options: CorruptOptions) -> Target:
    return replace(
        target_of(part.rows, crossed(part.groupings)), wants_proba=_wants_proba(data, options)
    )


def _conditions(part: Part, options: CorruptOptions) -> Conditions:
    return Conditions(
        spike_size=DEFAULT_SPIKE_SIZE if options.spike_size is None else options.spike_size,
        clip=options.clip,
        timeline=Timeline.of(part.times, part.rows.cluster) if options.impute == "last" else None,
    )


def _tracer(
    fitted: Fitted, trials: Sequence[Trial], data: Dataset, options: CorruptOptions
) -> Tracer:
    test = data.test
    subject = Subject.of(
        fitted,
        test.features,
        classes=len(test.rows.task.classes) if _wants_proba(data, options) else 0,
        adds_gaps=options.impute == "none" or any(trial.unit == "own" for trial in trials),
    )
    rows = with_output(test.rows, subject.clean)
    metrics = followed_metrics(metrics_for(rows, options), options)
    scorer = Scorer.of(metrics, test.groupings, options)
    measured = scorer.measure(rows, np.zeros(len(rows), np.int8), 1)
    (clean,) = scorer.points([measured], np.zeros((1, 1), int), [0.0])
    return Tracer(
        trials=trials,
        subject=subject,
        rows=test.rows,
        scorer=scorer,
        yardstick=Yardstick.of(metrics[0], clean, options.tolerance),
        clean=clean,
        conditions=_conditions(test, options),
        repeats=options.repeats or min(_MOST_REPEATS, math.ceil(_ROWS_TO_DAMAGE / len(rows))),
        seed=options.seed,
    )


def _trace(tracer: Tracer, model: Model, options: CorruptOptions) -> list[Curve]:
    """Predicting releases the GIL, so threads will do, and they share the rows."""
    workers = options.workers
    if not (options.jobs or options.scheduler or _is_safe_in_threads(model)):
        workers = Workers(1)
    work = partial(Tracer.curve, tracer)
    # A corruption's last trial damages every sensor. It takes longest, so it must not start last.
    return list(workers.map(work, range(len(tracer.trials))[::-1], label="Curves"))[::-1]


def _is_safe_in_threads(model: Model) -> bool:
    if not isinstance(model, Own):
        return True
    return hasattr(model.model, "__sklearn_tags__") or isinstance(model.model, TrainedModel)


def _treatment(
    trials: Sequence[Trial], conditions: Conditions, options: CorruptOptions
) -> dict[str, str]:
    treatment = {"--clip": "on" if options.clip else "off"}
    for trial in trials:
        if trial.corruption.name == "missing":
            treatment["--impute"] = options.impute or "mean"
        elif trial.corruption.name == "spike":
            treatment["--spike-size"] = f"{conditions.spike_size:g}"
        elif trial.corruption.unit == "sd" and options.spec:
            specified = (channel for channel in trial.channels if channel.spec)
            treatment |= {f"--spec {c.feature.name}": f"{c.spec:g}" for c in specified}
    return treatment
