"""Signs that a score is too good: features that give the label away, and rows seen before."""

import numpy as np

from shiftaudit.models.base import Target
from shiftaudit.models.features import Feature, Features
from shiftaudit.runtime.arrays import Array, Bools, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.seeds import generator
from shiftaudit.tables.predictions import Predictions

SAMPLE_ROWS = 10_000
#: A giveaway leaves at most this share of the disagreement that unrelated rows would show.
LEFT_OVER = 0.01
#: With less disagreement than this to explain, a feature could do it by luck.
FEWEST_DISAGREEMENTS = 12
#: Predictions that leave less than this share of the variance are too good to be measured ones.
EXACT = 1e-4
#: Fewer distinct test rows than this could be in training by luck.
FEWEST_SHARED_ROWS = 20


def find_giveaways(
    features: Features, target: Target, seed: int, among: Ints | None = None
) -> list[str]:
    """Sorts the rows by each feature, and asks whether neighbours then have the same label.

    That finds a copy of the label, any function of it, and a column that is missing with it.
    """
    # Shuffled, so that the table's own order cannot put like labels side by side.
    rows = generator(seed, "giveaways").permutation(features.rows if among is None else among)
    rows = rows[:SAMPLE_ROWS]
    _, codes, counts = np.unique(target.values[rows], return_inverse=True, return_counts=True)
    by_chance = 1 - float(np.square(counts / len(rows)).sum())
    if by_chance * len(rows) < FEWEST_DISAGREEMENTS:
        return []
    ranks = (np.cumsum(counts) - counts / 2)[codes]

    def gives_away(values: Array, is_category: bool) -> bool:
        order = np.argsort(values)
        pairs = np.diff(values[order]) == 0 if is_category else np.ones(len(rows) - 1, dtype=bool)
        if pairs.mean() < 0.5:
            return False
        if not target.classes:
            return bool(
                np.square(np.diff(ranks[order])[pairs]).mean() <= LEFT_OVER * 2 * ranks.var()
            )
        # Even a copy of the label changes from one class to the next.
        changes = np.count_nonzero(np.diff(codes[order])[pairs]) - (not is_category) * (
            len(counts) - 1
        )
        return bool(
            changes <= LEFT_OVER * by_chance * pairs.sum() and len(counts) < pairs.sum() / 4
        )

    return [
        column.name
        for column in features
        if column.kind != "list" and gives_away(column.values[rows], column.kind == "category")
    ]


def exactness_notes(rows: Predictions) -> list[str]:
    """A label that is the sum of some features has no single giveaway, but leaves no error."""
    if rows.task.kind != "regression":
        return []
    if np.square(rows.need("pred") - rows.truth).mean() >= EXACT * rows.truth.var():
        return []
    return [
        "The held-out predictions are all but exact. If the label is computed from some of the "
        "features, that is a leak: leave them out with --exclude."
    ]


def shared_row_notes(features: Features, labels: Array, is_test: Bools, flag: str) -> list[str]:
    """For training and test rows that came as two tables. Refuses them if they are mostly the same.

    Coarse features repeat by chance, so only what exceeds the repeats within training counts.
    """
    prints = Features((*features, Feature("", "number", labels))).fingerprints()
    trained, counts = np.unique(prints[~is_test], return_counts=True)
    tested = np.unique(prints[is_test])
    shared = np.isin(tested, trained, assume_unique=True).sum()
    excess = shared / len(tested) - counts[counts > 1].sum() / counts.sum()
    if shared < FEWEST_SHARED_ROWS or excess < 0.1:
        return []
    found = f"{shared:,} of the {len(tested):,} distinct test rows are also training rows"
    if excess > 0.5:
        raise InputError(
            f"{found}, so the model would be scored on what it was fitted on. Take them out of "
            f"the training table, or leave out {flag} to have a share held apart."
        )
    return [f"{found}, which flatters the scores."]
