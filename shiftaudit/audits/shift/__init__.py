"""Is the new data different, and in what way?"""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from shiftaudit.audits.pairs.answers import Answers, read_answers, unscored_notes
from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.reading import read_pair
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.audits.shift.classifier import Told, tell_apart
from shiftaudit.audits.shift.columns import compare_columns
from shiftaudit.audits.shift.diagnosis import diagnose
from shiftaudit.audits.shift.labels import label_columns, labelled_sample
from shiftaudit.audits.shift.outputs import output_columns
from shiftaudit.audits.shift.performance import split_change
from shiftaudit.audits.shift.verdict import Standard
from shiftaudit.models.features import Features
from shiftaudit.options.shift import ShiftOptions
from shiftaudit.results.record import Findings
from shiftaudit.results.shift import ColumnShift, Shift
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted, listing


def run(options: ShiftOptions) -> Findings[Shift]:
    pair = read_pair(options)
    labelled = all(pair.labelled)
    _check(pair, options)
    pair.require_evidence()
    answers = None
    if labelled or pair.model:
        answers = read_answers(
            pair, options, current_labels=labelled, stand_in=not options.no_classifier
        )
    scores = output_columns(pair, answers, options)
    features = None if options.no_classifier else pair.features
    families = sum(map(bool, (pair.features, features, scores, pair.embedding, labelled)))
    if not families:
        raise InputError(
            " ".join(["The tables have no column to compare.", *pair.notes])
            + " Name some with --features."
        )
    standard = Standard(options.alpha, options.min_effect, families)
    # The label's own test and that of its link to the inputs share one family's part.
    for_labels = replace(standard, families=2 * families)

    def compare(columns: Sides[Features] | None, by: Standard = standard) -> list[ColumnShift]:
        return compare_columns(pair, columns, by, options.workers) if columns else []

    told, embedded = (
        columns and tell_apart(pair, columns, standard, options)
        for columns in (features, pair.embedding)
    )
    label = compare(label_columns(pair, answers), for_labels)[0] if answers and labelled else None
    result = Shift(
        shifted=False,
        features=compare(pair.features),
        classifier=told.test if told else None,
        scores=compare(scores),
        embedding=structs.replace(embedded.test, drivers=[]) if embedded else None,
        label=label,
        diagnosis=None,
        performance=None,
    )
    if answers and labelled and (on_inputs := told or embedded):
        result = _with_labels(result, pair, answers, on_inputs, for_labels, options)
    result = structs.replace(result, shifted=bool(result.findings))
    used = answers if pair.model or result.performance else None
    return Findings(
        result=result,
        inputs=pair.inputs(),
        inferred=pair.inferred | (used.inferred if used else {}),
        notes=[*pair.notes, *(used.notes if used else ()), *_notes(pair, result, options)],
    )


def _with_labels(
    result: Shift,
    pair: Pair,
    answers: Answers,
    told: Told,
    standard: Standard,
    options: ShiftOptions,
) -> Shift:
    inputs = pair.features if result.classifier else pair.embedding
    if not (inputs and (found := labelled_sample(pair, inputs, answers, told))):
        return result
    sample, reference_rows = found
    inputs_moved = told.test.shifted or any(c.shifted for c in (*result.features, *result.scores))
    label_moved = bool(result.label and result.label.shifted)
    return structs.replace(
        result,
        diagnosis=diagnose(sample, inputs_moved, label_moved, standard, options),
        performance=split_change(answers, sample, reference_rows)
        if answers.on_both_sides
        else None,
    )


def _check(pair: Pair, options: ShiftOptions) -> None:
    if options.sample and options.no_classifier and not options.embedding:
        raise InputError("--sample limits the classifier, which --no-classifier leaves out.")
    named = [
        pair.roles.pred if options.pred else None,
        *(pair.roles.score if options.score else ()),
    ]
    current = pair.tables.current
    if absent := [name for name in named if name and name not in current.names]:
        raise InputError(f"{current.name} has no column {listing(absent)} to compare. Add it.")


def _notes(pair: Pair, result: Shift, options: ShiftOptions) -> Iterator[str]:
    if pair.roles.cluster:
        yield "P-values rest on one random row of each cluster."
    elif copies := len(pair.is_current) - sum(pair.independent_rows):
        yield f"P-values count repeated rows once ({counted(copies, 'copy', 'copies')})."
    for column in result.features:
        if column.new_levels:
            yield f"New in {column.column!r}: {listing(column.new_levels)}."
    current, lacking = pair.tables.current, pair.lacking_outputs
    if pair.roles.label and pair.labelled.reference and not pair.labelled.current:
        lacking.insert(0, pair.roles.label)
    if lacking:
        yield f"Not compared, as {current.name} has none: {listing(lacking)}."
    if result.label and not result.diagnosis:
        yield (
            "The kind of shift was not worked out: that takes features, the classifier, "
            "and at least 10 labels a side."
        )
    if not result.performance:
        yield from unscored_notes(options, task_read=all(pair.labelled) or bool(result.scores))
    elif pair.roles.weight:
        yield "--weight applies to performance. The tests count every row alike."
