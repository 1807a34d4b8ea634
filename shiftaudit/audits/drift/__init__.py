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
        if model:
            model.check_groups(options.by)
        settings = fixed_settings(options, model)
        check_settings(state, settings)
        gathered = gather(options, state, fits=bool(model and not model.ready))
        summarised = None if gathered.awaited else summarise(gathered, state, model, options)
        if summarised:
            check_streams(state, summarised)
            _check_scoring(gathered, summarised, options)
        findings = _findings(gathered, summarised, options)
        if options.state and (later := next_state(state, settings, gathered, summarised)) != state:
            save_state(options.state, later)
    return findings


def _check_options(options: DriftOptions) -> None:
    if options.reference is not None:
        options.refuse(
            ["reference_batches"], "and --reference both set the reference. Give one way."
        )
    if not options.all_monitors and options.monitor != "in-a-row":
        options.refuse(["in_a_row"], "is for --monitor in-a-row. Add that, or leave it out.")
    if not options.all_monitors and options.monitor != "cusum":
        options.refuse(["min_change"], "is for --monitor cusum. Leave out one of them.")
    if not options.all_monitors and options.monitor in ("per-batch", "in-a-row"):
        options.refuse(["horizon"], "is for --monitor cusum or bonferroni. Leave out one of them.")
    if options.model is None:
        options.refuse(["trust_model"], "needs --model.")
    else:
        options.refuse(["pred", "score"], "and --model both give predictions. Leave out one.")
    if not options.by:
        options.refuse(["ignore_group", "min_size"], "is about groups, so it needs --by.")
    options.refuse(["skip_undefined"], "has no use here: an undefined group raises no alarm.")


def _check_scoring(gathered: Gathered, summarised: Summarised, options: DriftOptions) -> None:
    if summarised.has_outputs and (gathered.roles.label or options.state):
        return
    why = (
        "needs labels and predictions, and the table does not have both. "
        "Name them with --label and --pred or --score, or add --model."
    )
    options.refuse(_SCORING, why)
    if "performance" in options.fail_on:
        raise InputError(f"--fail-on performance {why}")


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
