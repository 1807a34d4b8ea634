"""When did the stream start to move?"""

from contextlib import nullcontext

from shiftaudit.audits.drift.carrying import (
    check_settings,
    check_streams,
    fixed_settings,
    next_state,
)
from shiftaudit.audits.drift.concluding import conclude
from shiftaudit.audits.drift.gathering import Gathered, gather
from shiftaudit.audits.drift.state import EMPTY, load_state, locked, save_state
from shiftaudit.audits.drift.summarising import Summarised, summarise
from shiftaudit.models.loading import open_model
from shiftaudit.options.drift import DriftOptions
from shiftaudit.results.drift import Drift, Reference
from shiftaudit.results.record import Findings
from shiftaudit.runtime.errors import InputError

#: These options only say how to score, so they need something to be scored.
_SCORING = ("metric", "by", "weight", "cluster", "task", "positive", "threshold")


def run(options: DriftOptions) -> Findings[Drift]:
    _check_options(options)
    with locked(options.state) if options.state else nullcontext():
        state = load_state(options.state) if options.state else EMPTY
        model = None if options.model is None else open_model(options)
        settings = fixed_settings(options, model)
        check_settings(state, settings)
        gathered = gather(options, state)
        summarised = None if gathered.awaited else summarise(gathered, state, model, options)
        if summarised:
            check_streams(state, summarised)
            _check_scoring(gathered, summarised, options)
        findings = _findings(gathered, summarised, options)
        if options.state and (later := next_state(state, settings, gathered, summarised)) != state:
            save_state(options.state, later)
    return findings


def _check_options(options: DriftOptions) -> None:
    if options.reference is not None and options.reference_batches:
        raise InputError("Give the reference one way: --reference or --reference-batches.")
    if options.in_a_row and not (options.monitor == "in-a-row" or options.all_monitors):
        raise InputError("--in-a-row is for --monitor in-a-row. Add that, or leave it out.")
    if options.model is not None and (options.pred or options.score):
        raise InputError("--model makes the predictions. Leave it out, or --pred and --score.")
    if options.ignore_group and not options.by:
        raise InputError("--ignore-group names one of the groups of --by, so it needs --by.")


def _check_scoring(gathered: Gathered, summarised: Summarised, options: DriftOptions) -> None:
    if summarised.has_outputs and (gathered.roles.label or options.state):
        return
    flags = [f"--{name}" for name in _SCORING if getattr(options, name) not in (None, ())]
    flags += ["--fail-on performance"] if "performance" in options.fail_on else []
    if flags:
        raise InputError(
            f"{flags[0]} needs labels and predictions, and the table does not have both. "
            "Name them with --label and --pred or --score, or add --model."
        )


def _findings(
    gathered: Gathered, summarised: Summarised | None, options: DriftOptions
) -> Findings[Drift]:
    rows = sum(map(len, gathered.reference))
    scored = summarised and summarised.reference_scored
    reference = Reference(
        n=scored.n if scored else rows,
        metrics=scored.metrics if scored else {},
        rows=rows,
        batches=gathered.reference_labels,
        awaited=gathered.awaited,
    )
    if summarised is None:
        waiting = Drift(first_alarm=None, first_performance_alarm=None, reference=reference)
        return Findings(result=waiting, inputs=gathered.inputs, notes=gathered.notes)
    watched = [gathered.feed.seen[label] for label in gathered.watched]
    result, notes = conclude(watched, summarised, reference, options)
    return Findings(
        result=result,
        inputs=gathered.inputs,
        inferred=summarised.inferred,
        notes=[*notes, *gathered.notes, *summarised.notes],
    )
