"""Which group does the model fail?"""

from itertools import chain

from shiftaudit.audits.groups.mix import read_mix
from shiftaudit.metrics.evaluator import evaluate_tallies, finished
from shiftaudit.metrics.job import Job
from shiftaudit.metrics.notes import grouped_notes, metric_notes, wrong_notes
from shiftaudit.metrics.plan import scored_roles
from shiftaudit.metrics.streaming import tally_source
from shiftaudit.options.groups import GroupsOptions
from shiftaudit.results.record import Findings, Input
from shiftaudit.results.scores import Grouped
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.bins import find_edges
from shiftaudit.tables.groupings import grouping_columns
from shiftaudit.tables.source import open_source


def run(options: GroupsOptions) -> Findings[Grouped]:
    source = open_source(options)
    if not options.by:
        raise InputError(
            f"Say which column to group by with --by. {source.name} has "
            f"{listing(source.names, limit=20)}."
        )
    roles = scored_roles(source, options)
    groupings = grouping_columns(source, options.by)
    edges = find_edges(source, options.bins, list(chain(*groupings)))
    job = Job(roles, groupings, edges, options.replace(data=None, mix=None, baseline=None))
    tallied = tally_source(source, job)

    plan, rows = tallied.plan, tallied.rows
    mix, mix_notes = read_mix(options, tallied.groupings[0], edges)
    scored = finished(tallied.groupings, plan.metrics, options, runs=tallied.runs)
    result = evaluate_tallies(scored, plan.metrics, options, runs=tallied.runs, mix=mix)
    notes = [*source.notes, *plan.task.notes, *grouped_notes(result, options), *mix_notes]
    notes += wrong_notes(rows.counted_wrong)
    if options.where and "--where" not in rows.left_out:
        notes.append("--where left no row out. Letter case counts in its values.")
    notes += metric_notes(plan, options)
    return Findings(
        result=result,
        inputs=[Input(name=source.name, rows=rows.read, left_out=dict(rows.left_out))],
        inferred=plan.inferred | {"bin_edges": edges},
        notes=notes,
    )
