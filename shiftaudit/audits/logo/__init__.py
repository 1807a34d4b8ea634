"""Will the model work on a device or temperature that it never saw?"""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import pyarrow as pa
from msgspec import structs

from shiftaudit.audits.logo.basis import find_basis
from shiftaudit.audits.logo.folding import read_foldings, target_columns
from shiftaudit.audits.logo.inputs import features_for
from shiftaudit.audits.logo.refitting import refit
from shiftaudit.audits.logo.rows import fold_columns, prediction_columns, with_folds, with_results
from shiftaudit.audits.logo.scoring import over_folds, tagged, unscored
from shiftaudit.metrics.evaluator import evaluate
from shiftaudit.metrics.notes import grouped_notes, wrong_notes
from shiftaudit.metrics.plan import Plan, input_of, scored_roles
from shiftaudit.models.choosing import Chosen, candidate_columns
from shiftaudit.models.loading import open_model
from shiftaudit.models.planning import plan_for
from shiftaudit.models.preprocessing import level_notes
from shiftaudit.models.reading import empty_row_notes
from shiftaudit.models.scoring import Vetting, roles_of
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.logo import Basis, Logo, for_each_target
from shiftaudit.results.record import Findings
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.groupings import read_grouping
from shiftaudit.tables.roles import Roles, find_roles
from shiftaudit.tables.source import Source, open_source
from shiftaudit.tables.table import Table

Targets = Sequence[tuple[str, ...]]


def run(options: LogoOptions, vet_gates: Vetting) -> Findings[Logo]:
    source = open_source(options)
    targets = target_columns(source, options)
    basis = find_basis(source, options)
    if basis == "folds only":
        return _folds_only(source, targets, options)
    if basis == "refitted":
        return _refitted(source, targets, options, vet_gates)
    return _from_table(source, targets, basis, options)


def _refitted(
    source: Source, targets: Targets, options: LogoOptions, vet_gates: Vetting
) -> Findings[Logo]:
    roles = find_roles(source, options, from_model=True, required=False)
    if roles.label is None:
        raise InputError(
            f"Name the column to predict with --label: {source.name} has none by a usual name. "
            "--target is something else: the column whose values are held out in turn."
        )
    table = _read(source, targets, roles, options, candidate_columns(source, options))
    model = open_model(options)
    if not model.trainable:
        raise InputError(
            f"The model {model.name} cannot be refitted, which holding a group out needs. Give an "
            "estimator with fit and predict, or write the folds with --model none --write-rows."
        )
    foldings, edges = read_foldings(source, table, targets, options)
    plan = plan_for(model, [table], roles, options)
    vet_gates(plan.metrics[0].name, plan.metrics[0].scale, plan.inferred | {"bin_edges": edges})
    reading, label = plan.read(table), roles.label
    rows, reasons = reading.predictions, roles_of(source, options, roles)
    chosen = [features_for(source, table, folding, reasons, model, options) for folding in foldings]
    inputs, labelled = [input_of(table, reading.left_out)], reading.places
    # The table's cells are as large as the features, and only --write-rows needs them again.
    written = table if options.write_rows else None
    del table
    pa.default_memory_pool().release_unused()

    notes, refits = [*source.notes, *plan.task.notes], []
    left_out: dict[str, str] = {}
    each_target = zip(foldings, chosen, for_each_target(options, targets), strict=True)
    for folding, (all_features, unused), own in each_target:
        left_out |= unused
        features = all_features.take(reading.rows)
        found = refit(model, features, rows, folding.take(reading.rows), own)
        notes += [*empty_row_notes(features), *level_notes(features), *found.notes]
        notes += grouped_notes(found.result, own)
        refits.append(found)

    def per_row(table: Table) -> pa.Table:
        added = []
        for folding, found in zip(foldings, refits, strict=True):
            predicted = prediction_columns(
                table, label, labelled, rows.truth, labelled[found.rows], found.predictions
            )
            added.append((folding.name, {**fold_columns(folding, found.result), **predicted}))
        return with_results(table, added)

    results = [found.result for found in refits]
    inferred = {
        "bin_edges": edges,
        "model": model.name,
        "metric": list(results[0].scales),
        "features": list(dict.fromkeys(chain(*(result.features for result in results)))),
    }
    return Findings(
        result=Logo(basis="refitted", targets=results),
        inputs=inputs,
        inferred=plan.inferred | inferred,
        notes=[*notes, *Chosen((), left_out).notes],
        rows=partial(per_row, written) if written else None,
    )


def _from_table(
    source: Source, targets: Targets, basis: Basis, options: LogoOptions
) -> Findings[Logo]:
    roles = scored_roles(source, options)
    table = _read(source, targets, roles, options)
    foldings, edges = read_foldings(source, table, targets, options)
    plan = Plan.of([table], roles, options)
    reading = plan.read(table)
    rows, notes, results = reading.predictions, [*source.notes, *plan.task.notes], []
    for whole, own in zip(foldings, for_each_target(options, targets), strict=True):
        folding = whole.take(reading.rows)
        result = tagged(
            evaluate(rows, [folding.grouping], plan.metrics, own), folding, rows.cluster
        )
        mean = over_folds(rows, folding.grouping.codes, result.groups, plan.metrics[0])
        results.append(structs.replace(result, over_folds=mean))
        notes += grouped_notes(result, own)
    notes += wrong_notes(reading.counted_wrong)
    return Findings(
        result=Logo(basis=basis, targets=results),
        inputs=[input_of(table, reading.left_out)],
        inferred=plan.inferred | {"bin_edges": edges},
        notes=notes,
        rows=lambda: with_folds(table, foldings, results),
    )


def _folds_only(source: Source, targets: Targets, options: LogoOptions) -> Findings[Logo]:
    roles = find_roles(source, options, from_model=True, required=False)
    table = _read(source, targets, roles, options)
    foldings, edges = read_foldings(source, table, targets, options)
    clusters = read_grouping(table, roles.cluster, limited=False).codes if roles.cluster else None
    results = [tagged(unscored(folding), folding, clusters) for folding in foldings]
    return Findings(
        result=Logo(basis="folds only", targets=results),
        inputs=[input_of(table)],
        inferred={"bin_edges": edges},
        notes=source.notes,
        rows=lambda: with_folds(table, foldings, results),
    )


def _read(
    source: Source, targets: Targets, roles: Roles, options: LogoOptions, also: Sequence[str] = ()
) -> Table:
    held_out = list(chain(*targets))
    if roles.label in held_out:
        raise InputError(
            f"--target {roles.label} names the label. --target is what to generalise to: the "
            "column whose values are held out in turn, such as a device or a temperature. "
            "The column to predict goes in --label."
        )
    if roles.run in held_out:
        raise InputError(f"{roles.run!r} cannot be both --target and --repeat-column.")
    return source.read(None if options.write_rows else [*held_out, *roles.columns, *also])
