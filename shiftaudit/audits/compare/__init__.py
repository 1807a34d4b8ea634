"""Which of these models is best for the worst-off group?"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, permutations
from math import inf
from typing import Any

from msgspec.structs import asdict

from shiftaudit.audits.compare.changes import Figures, find_changes
from shiftaudit.audits.compare.entrants import Entrant, baseline_first, in_columns
from shiftaudit.audits.compare.files import files_as_models, from_files
from shiftaudit.audits.compare.long_table import from_rows
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import evaluate_tallies, finished, with_overall, workers_for
from shiftaudit.metrics.job import Job
from shiftaudit.metrics.notes import grouped_notes, metric_notes, wrong_notes
from shiftaudit.metrics.plan import Plan
from shiftaudit.metrics.streaming import tally_source, tally_tables
from shiftaudit.metrics.sums import TalliedTable
from shiftaudit.options.compare import CompareOptions
from shiftaudit.results.compare import Changes, ComparedModel, Comparison, unscored
from shiftaudit.results.record import Findings, Input
from shiftaudit.results.scores import Grouped
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.bins import Edges, find_edges
from shiftaudit.tables.groupings import grouping_columns
from shiftaudit.tables.source import Source, open_source


@dataclass(frozen=True, slots=True)
class _Tallied:
    job: Job
    table: TalliedTable
    inputs: Sequence[Input]
    notes: Sequence[str]


def run(options: CompareOptions) -> Findings[Comparison]:
    options = files_as_models(options)
    source = open_source(options)
    groupings = grouping_columns(source, options.by) or [()]
    tally = _tally_joined if options.with_ or options.model_column else _tally_columns
    found = tally(source, options, groupings)
    tallied, plan = found.table, found.table.plan
    models, changes = _score(tallied, found.job.paired(plan), options)

    plans = [plan, *(rival.plan for rival in tallied.rivals)]
    notes = [*found.notes, *(note for each in plans for note in each.task.notes)]
    notes += grouped_notes(models[0], options)
    notes += metric_notes(plan, options.of_model())
    notes += wrong_notes(tallied.rows.counted_wrong)
    if "no prediction" in tallied.rows.left_out:
        notes.append("A row that one model has no prediction for is left out for all of them.")
    return Findings(
        result=_ranked(found.job.names, models, [None, *changes]),
        inputs=found.inputs,
        inferred=_inferred(plans) | {"bin_edges": found.job.edges},
        notes=notes,
    )


def _score(
    tallied: TalliedTable, paired: Sequence[Metric], options: CompareOptions
) -> tuple[list[Grouped], list[Changes]]:
    """One rival at a time, so that only two models' rankings are ever kept."""
    metrics, runs = tallied.plan.metrics, tallied.runs
    first = finished(tallied.groupings, metrics, options, runs=runs, paired=paired)
    models, figures = [evaluate_tallies(first, metrics, options, runs=runs)], []
    for rival in tallied.rivals:
        second = finished(rival.groupings, metrics, options, runs=runs, paired=paired)
        models.append(evaluate_tallies(second, metrics, options, runs=runs))
        sides = first, second, with_overall(rival.joint, runs)
        figures.append(Figures.of(sides, paired, runs, workers_for(first, options)))
        del second, sides
    return models, find_changes(tallied.groupings, figures, paired, models)


def _job(
    entrants: Sequence[Entrant],
    groupings: Sequence[tuple[str, ...]],
    edges: Edges,
    options: CompareOptions,
) -> Job:
    first, *rivals = (entrant.roles for entrant in entrants)
    return Job(
        first, groupings, edges, options.of_model(data=None), rivals, [e.name for e in entrants]
    )


def _tally_columns(
    source: Source, options: CompareOptions, groupings: Sequence[tuple[str, ...]]
) -> _Tallied:
    entrants = baseline_first(in_columns(source, options), options)
    if options.id or options.pair_by_position:
        raise InputError(
            "--id and --pair-by-position pair the rows of --with files, or of the models in "
            "--model-column. Add one of those, or leave this out."
        )
    edges = find_edges(source, options.bins, list(chain(*groupings)))
    job = _job(entrants, groupings, edges, options)
    table = tally_source(source, job, options.workers)
    read = Input(name=source.name, rows=table.rows.read, left_out=dict(table.rows.left_out))
    return _Tallied(job, table, [read], source.notes)


def _tally_joined(
    source: Source, options: CompareOptions, groupings: Sequence[tuple[str, ...]]
) -> _Tallied:
    if options.with_ and options.model_column:
        raise InputError("Give the other models with --with or with --model-column, not both.")
    if options.scheduler:
        raise InputError(
            "Rows are paired in this machine's memory, so --scheduler would do nothing. Leave it "
            "out, or put the models in columns of one table."
        )
    grouped = list(chain(*groupings))
    lineup = (from_files if options.with_ else from_rows)(source, options, grouped)
    entrants = baseline_first(lineup.models, options)
    job = _job(
        entrants, groupings, find_edges(source, options.bins, grouped, lineup.cases), options
    )
    table = tally_tables([entrant.table for entrant in entrants], job)
    # In a long table, each case that is left out takes a row of every model with it.
    each = 1 if options.with_ else len(entrants)
    left_out = {why: count * each for why, count in table.rows.left_out.items()}
    left_out |= {"--where": lineup.cases.filtered} if lineup.cases.filtered else {}
    rows = lineup.cases.rows * each + lineup.cases.filtered
    inputs = [Input(name=source.name, rows=rows, left_out=left_out), *lineup.inputs]
    notes = [*(note for each in (source, *lineup.sources) for note in each.notes), *lineup.notes]
    return _Tallied(job, table, inputs, notes)


def _ranked(
    names: Sequence[str], models: Sequence[Grouped], changes: Sequence[Changes | None]
) -> Comparison:
    metric, scale = models[0].primary, models[0].scale

    def badness(value: float | None) -> float:
        # Rounded, so that the order of adding up cannot break a tie.
        return inf if value is None else float(f"{scale.badness(value):.12g}")

    def ranks(keys: Sequence[Any]) -> list[int | None]:
        return [
            None if scale.direction == "none" else 1 + sum(k < own for k in keys) for own in keys
        ]

    # A model must not win because its worst group could not be scored.
    by_worst = ranks([(unscored(model), badness(model.worst[metric].value)) for model in models])
    by_average = ranks([badness(model.overall.metrics[metric].value) for model in models])
    compared = [
        ComparedModel(
            **asdict(model), name=name, rank_by_worst_group=worst, rank_by_average=mean, changes=own
        )
        for name, model, own, worst, mean in zip(
            names, models, changes, by_worst, by_average, strict=True
        )
    ]
    compared.sort(key=lambda model: (model.rank_by_worst_group or 0, model.rank_by_average or 0))
    agree = not any(one.leads_only_by_worst_group(two) for one, two in permutations(compared, 2))
    return Comparison(models=compared, baseline=names[0], rankings_agree=agree)


def _inferred(plans: Sequence[Plan]) -> dict[str, Any]:
    """What the models share, and the output columns of them all."""
    every = [plan.inferred for plan in plans]
    settings = {name: value for own in reversed(every) for name, value in own.items()}
    for role in ("pred", "value"):
        settings[role] = list(dict.fromkeys(own[role] for own in every if role in own))
    settings["score"] = list(dict.fromkeys(chain(*(own.get("score", ()) for own in every))))
    return settings
