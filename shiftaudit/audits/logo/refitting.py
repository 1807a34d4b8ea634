"""Refitting a model with each fold held out, and with random folds for comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from shiftaudit.audits.logo.aligning import aligned
from shiftaudit.audits.logo.folding import Folding
from shiftaudit.audits.logo.gaps import gaps
from shiftaudit.audits.logo.overlap import only_in_own_fold, outside_range
from shiftaudit.audits.logo.scoring import tagged
from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.evaluator import evaluate, score
from shiftaudit.metrics.measured import undefined_score
from shiftaudit.models.base import Model, ModelError, Output
from shiftaudit.models.features import Features
from shiftaudit.models.folds import joined, predict_held_out, rows_by_code
from shiftaudit.models.leaks import exactness_notes, find_giveaways
from shiftaudit.models.scoring import metrics_for, needs_proba, target_of, with_output
from shiftaudit.models.splits import random_folds
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.logo import Generalisation
from shiftaudit.results.scores import Scored
from shiftaudit.runtime.arrays import Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.predictions import Predictions

NOT_FITTED = "the model could not be fitted"


@dataclass(frozen=True, slots=True, eq=False)
class Refitted:
    result: Generalisation
    #: The rows of the folds that could be fitted, and their held-out predictions.
    rows: Ints
    predictions: Predictions
    notes: Sequence[str]


def refit(
    model: Model, features: Features, rows: Predictions, folding: Folding, options: LogoOptions
) -> Refitted:
    codes, count = folding.grouping.codes, len(folding.grouping)
    if options.align:
        features = aligned(features, codes, spared=folding.grouping.columns)
    wants_proba = bool(options.write_rows) or needs_proba(rows.task, metrics_for(rows, options))
    target, held = replace(target_of(rows, codes), wants_proba=wants_proba), rows_by_code(codes)
    if len(held) < 2:
        raise InputError(
            f"Only one value of {folding.name!r} has labelled rows, so holding it out leaves "
            "nothing to train on."
        )
    random = rows_by_code(random_folds(len(rows), seed=options.seed, clusters=rows.cluster))
    outputs = list(predict_held_out(model, features, target, [*held, *random], options.workers))

    kept, output, failures = _gathered(outputs[: len(held)], held, codes)
    predictions = with_output(rows.take(kept), output)
    metrics = metrics_for(predictions, options)
    grouped = evaluate(predictions, [folding.grouping.take(kept)], metrics, options)

    details, notes, pooled = _overlaps(features, rows, folding), [], None
    at_random = [output for output in outputs[len(held) :] if isinstance(output, Output)]
    if len(at_random) == len(random):
        usual = with_output(rows, joined(at_random, random)[1]).take(kept)
        pooled = score(usual, metrics)
        compared = gaps(predictions, usual, codes[kept], count, metrics)
        details = [fields | more for fields, more in zip(details, compared, strict=True)]
    else:
        cause = next(error for error in outputs[len(held) :] if isinstance(error, ModelError))
        notes.append(f"There is no random split to compare with: one of its fits failed. {cause}")
    for index, failure in failures.items():
        details[index] |= _failed(folding, index, failure, metrics, options)
    result = structs.replace(
        tagged(grouped, folding, rows.cluster, details),
        in_distribution=pooled,
        features=list(features.names),
        giveaways=find_giveaways(features, target, options.seed),
    )
    if rows.cluster is not None and only_in_own_fold(codes, rows.cluster).all():
        notes.append(
            f"Each value of {folding.name!r} lies in one cluster, so the random split holds it "
            "out whole too, and the gap cannot show what being unseen costs."
        )
    if not result.giveaways:
        notes += exactness_notes(predictions)
    return Refitted(result, kept, predictions, notes)


def _gathered(
    outputs: Sequence[Output | ModelError], held: Sequence[Ints], codes: Ints
) -> tuple[Ints, Output, dict[int, str]]:
    """The rows that have a prediction, those predictions, and why the other folds have none."""
    fitted, their_rows, failures = [], [], {}
    for output, rows in zip(outputs, held, strict=True):
        if isinstance(output, ModelError):
            failures[int(codes[rows[0]])] = str(output)
        else:
            fitted.append(output)
            their_rows.append(rows)
    if not fitted:
        raise InputError(f"No fold could be fitted. {next(iter(failures.values()))}")
    return *joined(fitted, their_rows), failures


def _overlaps(features: Features, rows: Predictions, folding: Folding) -> list[dict[str, Any]]:
    codes, classes = folding.grouping.codes, rows.task.classes
    shares, by_feature = outside_range(features, codes, folding.grouping.sizes)
    details: list[dict[str, Any]] = [
        {"outside_range": share, "outside_by_feature": named, "unseen_classes": []}
        for share, named in zip(shares.tolist(), by_feature, strict=True)
    ]
    if classes:
        alone = np.flatnonzero(only_in_own_fold(rows.truth, codes))
        unseen, first = np.unique(rows.truth[alone], return_index=True)
        for code, fold in zip(unseen, codes[alone[first]], strict=True):
            details[fold]["unseen_classes"].append(classes[code])
    return details


def _failed(
    folding: Folding, index: int, failure: str, metrics: Sequence[Metric], options: LogoOptions
) -> dict[str, Any]:
    """The evaluator saw none of this fold's rows, and may have excused it as small or undefined."""
    columns = folding.grouping.columns
    scored = Scored(
        n=int(folding.grouping.sizes[index]),
        metrics={metric.name: undefined_score(NOT_FITTED) for metric in metrics},
    )
    exclusions = replace(Exclusions.of(options, columns), skip_undefined=False)
    excluded = exclusions.reason(folding.grouping.keys[index], scored, metrics[0].name)
    return structs.asdict(scored) | {"excluded": excluded, "failure": failure}
