"""Which rows are outside what the model was trained on?"""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa

from shiftaudit.audits.ood.scoring import score_rows
from shiftaudit.audits.pairs.answers import Answers, read_answers, unscored_notes
from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.reading import read_pair
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.metrics.catalogue import choose_metrics
from shiftaudit.metrics.evaluator import evaluate
from shiftaudit.metrics.notes import grouped_notes
from shiftaudit.options.ood import OodOptions
from shiftaudit.results.ood import FLAG_RATE, Strangeness
from shiftaudit.results.record import Findings
from shiftaudit.results.scores import Grouped
from shiftaudit.runtime.arrays import Bools
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted
from shiftaudit.stats.conformal import conformal_p_values
from shiftaudit.stats.twosample import share_test
from shiftaudit.tables.groupings import Grouping, read_grouping
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.task import Task
from shiftaudit.tables.writing import with_columns


def run(options: OodOptions) -> Findings[Strangeness]:
    every_column = bool(options.write_rows or options.members)
    pair = read_pair(options, every_column=every_column, current_alone=True)
    calibration, scores = score_rows(pair, options)
    # The most held-apart rows that may score as high as a flagged row.
    allowed = math.floor(options.alpha * (len(calibration) + 1) + 1e-9) - 1
    if allowed < 0:
        raise InputError(
            f"With {counted(len(calibration), 'reference row')} held apart, no row could be "
            f"flagged at --alpha {options.alpha:g}: that takes "
            f"{math.ceil(1 / options.alpha - 1):,}. Give a larger reference, or raise --alpha."
        )
    threshold = float(np.sort(calibration)[-1 - allowed])
    flagged = scores > threshold
    answers = _answers(pair, options)
    usual = int((calibration > threshold).sum())
    result = Strangeness(
        method=options.method,
        flagged=_flag_rates(pair, flagged, options),
        alpha=options.alpha,
        threshold=threshold,
        calibration_rows=len(calibration),
        p_value=share_test(usual, len(calibration), int(flagged.sum()), len(flagged)).p_value,
        performance=_performance(answers, flagged) if answers else None,
    )

    def rows() -> pa.Table:
        p_values = conformal_p_values(calibration, scores)
        columns = {"ood_score": scores, "ood_p_value": p_values, "ood_flagged": flagged}
        return with_columns(pair.tables.current, columns)

    task_read = options.method == "ensemble" and not options.members
    inferred = pair.inferred | (answers.inferred if answers else {})
    if options.embedding or options.members or options.method == "max-probability":
        inferred["features"] = []
    return Findings(
        result=result,
        inputs=pair.inputs(),
        inferred=inferred,
        notes=[
            *pair.notes,
            *(answers.notes if answers else unscored_notes(options, task_read=task_read)),
            *grouped_notes(result.flagged, options),
        ],
        rows=rows,
    )


def _answers(pair: Pair, options: OodOptions) -> Answers | None:
    """The current rows' own predictions are scored, whatever the reference holds."""
    roles = pair.current_roles
    alike = all(pair.labelled) and roles.columns == pair.roles.columns
    if pair.labelled.current and (roles.pred or roles.score) and not alike:
        pair = replace(pair, roles=roles, tables=Sides(pair.tables.current, pair.tables.current))
    elif not all(pair.labelled):
        return None
    answers = read_answers(pair, options, current_labels=True)
    return answers if answers.on_both_sides else None


def _flag_rates(pair: Pair, flagged: Bools, options: OodOptions) -> Grouped:
    table, task = pair.tables.current, Task(kind="value", direction="lower")
    clusters = pair.roles.cluster
    rows = Predictions(
        task=task,
        truth=np.zeros(table.rows, np.int32),
        value=flagged.astype(np.int32),
        cluster=read_grouping(table, clusters, limited=False).codes if clusters else None,
    )
    metric = replace(choose_metrics(["mean"], task)[0], name=FLAG_RATE)
    groupings = [read_grouping(table, columns, pair.edges) for columns in pair.groupings]
    return evaluate(rows, groupings, [metric], options)


def _performance(answers: Answers, flagged: Bools) -> Grouped:
    reading = answers.readings.current
    grouping = Grouping(("flagged",), flagged[reading.rows].astype(np.int8), [("no",), ("yes",)])
    return evaluate(reading.predictions, [grouping], answers.metrics)
