"""Is a fold hard, or hurt by being unseen? Its rows held out, and in a random split."""

from collections.abc import Sequence
from typing import Any

from scipy.special import ndtr, ndtri

from shiftaudit.metrics.catalogue import Metric
from shiftaudit.metrics.differences import Pairing, paired_difference
from shiftaudit.metrics.evaluator import measure
from shiftaudit.metrics.ledger import Ledger
from shiftaudit.metrics.measured import Measured, plain
from shiftaudit.metrics.pairs import pair_ledger
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.stats.multiplicity import holm
from shiftaudit.tables.predictions import Predictions


def gaps(
    held_out: Predictions,
    at_random: Predictions,
    folds: Ints,
    count: int,
    metrics: Sequence[Metric],
) -> list[dict[str, Any]]:
    """Each `Fold`'s fields that compare the two predictions of its rows."""
    primary, scale = metrics[0], metrics[0].scale
    first, second = (Ledger.of(rows, folds, [primary]) for rows in (at_random, held_out))
    pairing = Pairing(first, second, pair_ledger(at_random, held_out, folds, [primary]))
    p_values = plain(holm(_allowing_for_fits(paired_difference(pairing, count, primary)[1])))
    unseen = plain(Measured.of(second, count, [primary]).estimates[primary.name].value)
    usual, fields = measure(at_random, folds, count, metrics).scored(), []
    for scored, value, p_value in zip(usual, unseen, p_values, strict=True):
        seen, found = scored.metrics[primary.name].value, {}
        if value is not None and seen is not None and scale.direction != "none":
            found = {"gap": scale.badness(value) - scale.badness(seen), "gap_p_value": p_value}
        fields.append({"in_distribution": scored if scored.n else None, **found})
    return fields


def _allowing_for_fits(p_values: Floats) -> Floats:
    """Doubles the variance behind each p-value.

    In a random split two rows of one fold each help to predict the other, so the gap holds every
    such pair's luck twice, where a test on fixed predictions expects it once.
    """
    widened: Floats = ndtr(ndtri(p_values) / 2**0.5)
    return widened
