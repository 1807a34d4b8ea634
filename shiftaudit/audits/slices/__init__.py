"""Where does the model fail that nobody thought to look?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from shiftaudit.audits.slices.clauses import conditions_of
from shiftaudit.audits.slices.confirming import Conditions, Confirmed, Jury
from shiftaudit.audits.slices.losses import Costs, Losses
from shiftaudit.audits.slices.menu import Menu
from shiftaudit.audits.slices.search import MOST_RULES, beam_width, search
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import score
from shiftaudit.metrics.notes import wrong_notes
from shiftaudit.metrics.plan import Plan, input_of, scored_roles
from shiftaudit.models.choosing import Chosen, candidate_columns, choose_features
from shiftaudit.models.features import Feature
from shiftaudit.models.reading import read_features
from shiftaudit.models.scoring import roles_of
from shiftaudit.models.splits import hold_out
from shiftaudit.options.slices import SlicesOptions
from shiftaudit.results.record import Findings
from shiftaudit.results.scores import Scored
from shiftaudit.results.slices import Slice, Slices
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted, listing
from shiftaudit.tables.cells import is_list
from shiftaudit.tables.filtering import rows_meeting
from shiftaudit.tables.patterns import expand_columns
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.source import open_source
from shiftaudit.tables.table import Table
from shiftaudit.tables.where import print_rule

#: Past this many, more rows do more good confirming than searching.
_MOST_SEARCHED = 500_000
_FEWEST_CLUSTERS = 10


def run(options: SlicesOptions) -> Findings[Slices]:
    if options.repeat_column:
        raise InputError(
            "Runs repeat the same cases, so one could not confirm what another found. In place of "
            "--repeat-column, name the column that identifies a case with --cluster."
        )
    source = open_source(options)
    roles = scored_roles(source, options)
    table = source.read([*roles.columns, *candidate_columns(source, options)])
    plan = Plan.of([table], roles, options)
    taken = roles_of(source, options, roles)
    if roles.label in expand_columns(source, options.features, "--features", patterns=False):
        # Nothing is fitted here, and a model may well fail on one class in one place.
        del taken[str(roles.label)]
    chosen = _comparable(choose_features(source, table, options, taken), table)
    reading, metric = plan.read(table), plan.metrics[0]
    rows = reading.predictions
    _require_searchable(rows, metric, options)
    share = max(0.5, 1 - _MOST_SEARCHED / len(rows))
    held = hold_out(len(rows), share, seed=options.seed, clusters=rows.cluster)
    searching, confirming = np.zeros((2, table.rows), bool)
    searching[reading.rows], confirming[reading.rows] = ~held, held

    costs, later = Costs.of(rows.take(~held), metric), rows.take(held)
    seen = np.flatnonzero(searching)[costs.counted]
    rules = _candidates(table, seen, chosen.names, costs.losses, metric, options, 1 - share)
    jury = Jury(table, confirming, later, metric)
    _require_enough(int(costs.counted.sum() + jury.costs.counted.sum()), len(rows), metric, options)
    confirmed = jury.confirm(rules, options.workers)

    errors = None
    if costs.errors is not None and jury.costs.errors is not None:
        errors = np.empty(len(rows))
        errors[~held], errors[held] = costs.errors, jury.costs.errors

    def described(found: Confirmed) -> Slice:
        inside = rows_meeting(table, found.rule)[reading.rows]
        return _slice(found, _scored(later, found.inside, plan), inside, errors)

    sliced = np.logical_or.reduce([np.zeros(len(later), bool), *(c.inside for c in confirmed)])
    result = Slices(
        primary=metric.name,
        slices=list(options.workers.stream(described, confirmed)),
        overall=score(rows, plan.metrics),
        rest=_scored(later, ~sliced, plan),
        scales={each.name: each.scale for each in plan.metrics},
        search_rows=len(rows) - len(later),
        confirming_rows=len(later),
        candidates=len(rules),
    )
    notes = [*source.notes, *plan.task.notes, *chosen.notes]
    notes += wrong_notes(reading.counted_wrong)
    if len(rules) >= MOST_RULES:
        notes.append(f"The search stops at {MOST_RULES} rules, so there may be more slices.")
    return Findings(
        result=result,
        inputs=[input_of(table, reading.left_out)],
        inferred=plan.inferred | {"features": chosen.names},
        notes=notes,
    )


def _comparable(chosen: Chosen, table: Table) -> Chosen:
    lists = [name for name in chosen.names if is_list(table.columns[name].type)]
    names = tuple(name for name in chosen.names if name not in lists)
    if not names:
        raise InputError(
            f"A rule compares single values, and the features of {table.name} are all lists. "
            "Name other columns with --features."
        )
    return Chosen(names, chosen.left_out | dict.fromkeys(lists, "a list in each row"))


def _require_searchable(rows: Predictions, metric: Metric, options: SlicesOptions) -> None:
    """A search that could confirm nothing must not pass for one that found nothing."""
    metric.scale.require_direction(metric.name, "The search")
    _require_enough(len(rows), len(rows), metric, options)
    if rows.cluster is not None and (count := len(np.unique(rows.cluster))) < _FEWEST_CLUSTERS:
        raise InputError(
            f"The rows form {counted(count, 'cluster')}, and it takes {_FEWEST_CLUSTERS} to find "
            "slices in some and confirm them in the others. Compare so few with `groups --by`."
        )


def _require_enough(rows: int, of: int, metric: Metric, options: SlicesOptions) -> None:
    """`rows` are those that the metric counts. With none it is undefined, which fails a gate."""
    if 0 < rows < (needed := max(40, 2 * options.min_size)):
        which = "" if rows == of else f" (those that {metric.name} counts, of {of:,})"
        raise InputError(
            f"The search has {counted(rows, 'row')} to score{which}, and it takes {needed:,} "
            f"to find slices of --min-size {options.min_size:,} in one half and confirm them in "
            "the other."
        )


def _candidates(
    table: Table,
    places: Ints,
    names: Sequence[str],
    losses: Losses,
    metric: Metric,
    options: SlicesOptions,
    share: float,
) -> list[Conditions]:
    """The rules that these rows, a `share` of the table's, put forward."""
    if not losses.values.any():
        return []

    def read(name: str) -> Feature:
        kind, cells = table.kind(name), table.columns[name]
        if kind != "number":
            rows = replace(table, columns={name: cells}).take(places)
            return read_features(rows, [name], {name: kind})[name]
        # Unlike a model, a rule can take infinity. Its 0.1 meets a float32 column as a float32.
        precision = np.float32 if cells.type == pa.float32() else np.float64
        return Feature(name, "number", table.numbers(name)[places].astype(precision, copy=False))

    workers, width = options.workers, beam_width(len(places), len(names))
    menu = Menu(list(workers.stream(read, names)), options.min_size * share, workers)
    if menu.is_empty:
        raise InputError(
            f"No rule can divide the rows of {table.name}: each feature ({listing(names)}) is "
            "constant, or has only values rarer than --min-size. Name others with --features."
        )
    sides = [losses]
    if metric.scale.direction == "zero":
        sides.append(replace(losses, values=-losses.values))
    found = (rule for side in sides for rule in search(menu, side, options.depth, width, workers))
    return list(dict.fromkeys(conditions_of(rule, names) for rule in found))


def _scored(rows: Predictions, inside: Bools, plan: Plan) -> Scored:
    return score(rows.take(np.flatnonzero(inside)), plan.metrics)


def _slice(found: Confirmed, scored: Scored, inside: Bools, errors: Floats | None) -> Slice:
    total = 0 if errors is None else errors.sum()
    return Slice(
        n=scored.n,
        metrics=scored.metrics,
        rule=print_rule(found.rule),
        columns=list(dict.fromkeys(condition.column for condition in found.rule)),
        rows=int(np.count_nonzero(inside)),
        share_of_rows=float(inside.mean()),
        share_of_errors=float(errors[inside].sum() / total)
        if errors is not None and total
        else None,
        excess=found.excess,
        p_adjusted=found.p_adjusted,
    )
