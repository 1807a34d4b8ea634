"""How well is the model doing on new data that has no labels?"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from shiftaudit.audits.estimate.covariate import Overlap, find_overlap
from shiftaudit.audits.estimate.label import LabelShift, class_shares, fit_label_shift
from shiftaudit.audits.estimate.weighted import (
    FEWEST_EFFECTIVE_ROWS,
    Weighting,
    estimate_groups,
)
from shiftaudit.audits.pairs.answers import Answers, read_answers, reweighted
from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.reading import read_pair
from shiftaudit.metrics.evaluator import score
from shiftaudit.metrics.notes import grouped_notes
from shiftaudit.options.estimate import EstimateOptions
from shiftaudit.results.estimate import Estimated, Estimates, Estimation
from shiftaudit.results.record import Findings
from shiftaudit.results.wording import percent
from shiftaudit.runtime.arrays import Floats
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.seeds import generator
from shiftaudit.stats.importance import MOST_UNSUPPORTED
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.writing import check_rows_path, with_columns, write_rows


def run(options: EstimateOptions) -> Findings[Estimation]:
    _check(options)
    whole = read_pair(options, every_column=bool(options.write_rows or options.write_probabilities))
    if not whole.labelled.reference:
        raise InputError(
            f"{whole.tables.reference.name} has no labels, and the estimates rest on them. "
            "Name their column with --label, and give the labelled table first."
        )
    if not (whole.model or whole.stored_outputs):
        options.refuse(
            ["fail_under", "fail_over"],
            f"has no model to judge: {whole.tables.reference.name} holds no predictions. "
            "Name them with --pred or --score, or add --model.",
        )
    answers = read_answers(whole, options, current_labels=False)
    pair = whole.keeping([reading.rows for reading in answers.readings])
    pair.require_evidence()
    reference = answers.predictions.reference
    overlap = find_overlap(pair, answers, options.workers)
    label_shift = fit_label_shift(pair, answers, overlap.log_ratios)
    by_inputs = _by_inputs(overlap)
    by_class = _by_class(reference, label_shift, overlap, options.seed)
    groupings = [pair.grouping(columns) for columns in pair.groupings]

    def estimated(weighting: Weighting, contradicted: bool, usable: bool) -> Estimated:
        grouped = estimate_groups(reference, weighting, groupings, answers.metrics, options)
        return Estimated(
            n=grouped.overall.n,
            metrics=grouped.overall.metrics,
            contradicted=contradicted,
            reason=weighting.withheld,
            effective_sample_size=weighting.effective_size if usable else None,
            by_group=grouped,
        )

    unsupported, mix = float(overlap.unsupported.mean()), label_shift.mix
    result = Estimation(
        estimates=Estimates(
            covariate=estimated(by_inputs, unsupported > MOST_UNSUPPORTED, True),
            label=estimated(by_class, label_shift.contradicted, mix is not None),
        ),
        reference=score(reference, answers.metrics),
        effective_sample_size=by_inputs.effective_size,
        unsupported=unsupported,
        class_shares=class_shares(mix, reference.task.classes) if mix else [],
    )
    notes = [*pair.notes, *answers.notes]
    notes += grouped_notes(result.estimates.covariate.by_group, options)
    if whole.labelled.current:
        notes.append("The current labels were not used. To score them, use `shiftaudit groups`.")
    written = by_class if options.reweight_for == "label" else by_inputs
    if options.reweight_for == "label" and mix is None:
        raise InputError(f"There are no weights for label shift: {label_shift.reason}.")
    if options.write_rows and written.withheld:
        notes.append(f"Do not lean on the written weights: {written.withheld}.")
    if options.write_probabilities:
        write_rows(_corrected(pair, answers, label_shift), options.write_probabilities)
        if label_shift.contradicted:
            notes.append("Do not lean on the written probabilities: they assume label shift.")
    return Findings(
        result=result,
        inputs=whole.inputs([reading.left_out for reading in answers.readings]),
        inferred=pair.inferred | answers.inferred,
        notes=notes,
        rows=lambda: _weighted(pair, reference, written.weights),
    )


def _check(options: EstimateOptions) -> None:
    if options.missing_pred == "wrong":
        raise InputError("Without labels no row can be counted wrong. Use --missing-pred drop.")
    if options.reweight_for and not options.write_rows:
        raise InputError("--reweight-for chooses the weights to write, so it needs --write-rows.")
    if options.write_probabilities:
        check_rows_path(options.write_probabilities)


def _by_inputs(overlap: Overlap) -> Weighting:
    weighting = Weighting(overlap.weights, overlap.unsupported)
    if (share := float(overlap.unsupported.mean())) > MOST_UNSUPPORTED:
        reason = f"{percent(share)} of the current rows are unlike any reference row"
        return replace(weighting, withheld=reason)
    return _withheld_if_thin(weighting)


def _by_class(reference: Predictions, found: LabelShift, overlap: Overlap, seed: int) -> Weighting:
    # A class that was rare may now be common: its rows look new, and its weight covers them.
    supported = np.zeros_like(overlap.unsupported)
    if found.mix is None:
        return Weighting(np.ones(len(reference)), supported, withheld=found.reason)
    weighting = Weighting(found.mix.ratios[reference.truth], supported, withheld=found.reason)
    if found.contradicted:
        return weighting
    varied = found.mix.variations(generator(seed, "shares"))
    return _withheld_if_thin(replace(weighting, variations=[r[reference.truth] for r in varied]))


def _withheld_if_thin(weighting: Weighting) -> Weighting:
    if round(weighting.effective_size, 6) >= FEWEST_EFFECTIVE_ROWS:
        return weighting
    reason = f"the weights rest on fewer than {FEWEST_EFFECTIVE_ROWS} reference rows"
    return replace(weighting, withheld=reason)


def _weighted(pair: Pair, reference: Predictions, weights: Floats) -> pa.Table:
    combined = reweighted(reference, weights).weight
    assert combined is not None
    return with_columns(pair.tables.reference, {"weight": combined})


def _corrected(pair: Pair, answers: Answers, found: LabelShift) -> pa.Table:
    current = answers.predictions.current
    if found.mix is None:
        raise InputError(f"--write-probabilities needs the new class shares, but {found.reason}.")
    if current.score is None or "probability" in answers.predictions.reference.task.lacks:
        raise InputError("--write-probabilities needs probabilities. Name them with --score.")
    scores = current.score
    if scores.ndim == 1:
        corrected = found.mix.corrected(np.column_stack([1 - scores, scores]))
        columns = {"proba_corrected": corrected[:, 1]}
    else:
        names = (f"proba_corrected_{name}" for name in current.task.classes)
        columns = dict(zip(names, found.mix.corrected(scores).T, strict=True))
    return with_columns(pair.tables.current, columns)
