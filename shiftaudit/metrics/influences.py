"""How far each cell, or each row, moves a metric's estimate."""

import numpy as np

from shiftaudit.metrics.catalogue import Metric, Ranked
from shiftaudit.metrics.estimate import Estimate, Influence
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.sampling import Sample
from shiftaudit.metrics.tally import Powers, Tally
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.combinations import Combinations
from shiftaudit.tables.predictions import Predictions


def influence_of(estimate: Estimate) -> Influence:
    if estimate.influence is None:
        raise AssertionError("a metric gave an estimate without its influence")
    return estimate.influence


def per_cell(estimate: Estimate, group: Ints) -> dict[Powers, Floats]:
    """The coefficients of its influence, with each group's own factor multiplied in."""
    influence = influence_of(estimate)
    slope = np.nan_to_num(influence.slope)
    factor = slope[group] if np.ndim(slope) else slope
    return {powers: term * factor for powers, term in influence.terms.items()}


def row_influences(rows: Predictions, metric: Metric) -> tuple[Floats, Bools]:
    """Each row's influence on the overall score, and whether the metric counts the row at all."""
    group, method = np.zeros(len(rows), np.int8), metric.method
    if isinstance(method, Ranked):
        ranking = Ledger.of(rows, group, [metric]).ranking_of(1, [metric], paired=True)
        return np.concatenate(list(ranking.influences(method.statistic))), np.ones(len(rows), bool)
    terms = method.terms(rows)
    tally = Tally.of(terms, group, None, rows.weight)
    found, cell = method.estimate(Sample(tally, 1)), Combinations([group, *terms.labels]).codes
    influence = influence_of(found)
    centred = [
        x - centre[cell] for x, centre in zip(terms.variables, influence.centres, strict=True)
    ]
    total = np.zeros(len(rows))
    for powers, coefficient in per_cell(found, tally.group).items():
        term = coefficient[cell]
        for values, power in zip(centred, powers, strict=True):
            term *= values**power
        total += term
    return total, np.broadcast_to(influence.counted, len(tally.group)).astype(bool)[cell]
