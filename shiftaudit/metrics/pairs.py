"""Two models' tallies of the same rows, kept together so that their covariance is known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shiftaudit.metrics import terms
from shiftaudit.metrics.catalogue import Metric, Tallied
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.sampling import group_sums
from shiftaudit.metrics.tally import Powers, Sums, Tally, Terms
from shiftaudit.runtime.arrays import Ints
from shiftaudit.tables.predictions import Predictions


def pair_ledger(
    first: Predictions, second: Predictions, group: Ints, metrics: Sequence[Metric]
) -> Ledger:
    """Each tally has the first model's labels and variables, then the second's."""
    methods = [metric.method for metric in metrics]
    tallies = {}
    for of in dict.fromkeys(method.terms for method in methods if isinstance(method, Tallied)):
        one, other = of(first), of(second)
        both = Terms([*one.labels, *other.labels], [*one.variables, *other.variables], one.degree)
        tallies[of] = Tally.of(both, group, first.cluster, first.weight)
    one, other = _faults(first), _faults(second)
    if one.variables and other.variables:
        before, after = one.variables[0], other.variables[0]
        tallies[_faults] = Tally.of(Terms([before > after, before < after]), group, None, None)
    else:
        tallies[_faults] = Tally.of(Terms(), group, None, None)
    return Ledger(tallies, [])


def fixed_and_broken(pair: Ledger, count: int) -> tuple[Ints, Ints] | None:
    """How many rows of each group the second model does better on, and how many worse."""
    tally = pair.tallies[_faults]
    if not tally.labels:
        return None
    fixed, broken = (group_sums(tally.group, tally.rows * each, count) for each in tally.labels)
    return fixed.astype(np.int64), broken.astype(np.int64)


def _faults(rows: Predictions) -> Terms:
    """A number for each row that is lower where the model did better, if the table shows one."""
    if rows.value is not None:
        return Terms(variables=[rows.value if rows.task.direction == "lower" else -rows.value])
    if rows.lower is not None:
        return Terms(variables=[~terms.covered(rows).labels[0]])
    if rows.pred is None:
        return Terms()
    if rows.task.kind == "regression":
        return terms.absolute_error(rows)
    return Terms(variables=[~terms.correct(rows).labels[0]])


def own_part(joint: Tally, side: int) -> Tally:
    """One model's tally, in the cells of the joint one. `side` is 0 for the first model."""
    labels, variables = len(joint.labels) // 2, len(joint.centres) // 2
    own = slice(side * variables, (side + 1) * variables)

    def narrowed(sums: Sums) -> Sums:
        return {powers[own]: x for powers, x in sums.items() if sum(powers[own]) == sum(powers)}

    return replace(
        joint,
        labels=joint.labels[side * labels : (side + 1) * labels],
        centres=joint.centres[own],
        sums=narrowed(joint.sums),
        square_sums=narrowed(joint.square_sums),
    )


def joint_powers(own: Powers, side: int) -> Powers:
    nothing = (0,) * len(own)
    return nothing + own if side else own + nothing
