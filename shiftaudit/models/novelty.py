"""Scores of how strange a row is beside the reference rows. Higher is stranger."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from shiftaudit.models.base import Target
from shiftaudit.models.features import Feature, Features
from shiftaudit.models.preprocessing import Preprocessor
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.parallel import Workers

Scorer: TypeAlias = Callable[[Floats], Floats]

NEIGHBOURS = 5
MEMBERS = 8
BLOCK_ROWS = 4_096
#: Few enough that their distances to one part of the reference stay in the processor's cache.
CACHED_ROWS = 256
#: In standard deviations; squares of more would overflow single precision.
WIDEST = 1e12


@dataclass(frozen=True, slots=True, eq=False)
class Space:
    """Standardised features, with a column for how rare each category or missing value is.

    Without that, a gap would pass for the median and a new category for an ordinary one.
    A constant has no spread to measure by, so any other value of it counts as a new category.
    """

    preprocessor: Preprocessor
    rarity: dict[str, Floats]
    constants: dict[str, float]
    #: The rarity of what no known row has.
    unseen: float

    @classmethod
    def fit(cls, features: Features, with_gaps: set[str]) -> "Space":
        rarity, constants = {}, {}
        for column in features:
            if column.kind == "category" or column.name in with_gaps:
                counts = np.bincount(_states(column), minlength=len(column.levels) + 2)
                rarity[column.name] = np.log((counts.max() + 0.5) / (counts + 0.5))
            if column.kind == "number" and np.ptp(column.values) == 0:
                constants[column.name] = float(column.values[0])
        return cls(Preprocessor.fit(features), rarity, constants, np.log(2 * features.rows + 1))

    def place(self, features: Features) -> Floats:
        rare = features.select(list(self.rarity))
        rarities = [self.rarity[column.name][_states(column)] for column in rare]
        if self.constants:
            moved = [np.abs(features[name].values - at) > 0 for name, at in self.constants.items()]
            rarities.append(self.unseen * np.any(moved, axis=0))
        matrix = np.column_stack([self.preprocessor.transform(features), *rarities])
        return np.ascontiguousarray(matrix.clip(-WIDEST, WIDEST))

    def scores(self, scorer: Scorer, features: Features, workers: Workers) -> Floats:
        def score_block(start: int) -> Floats:
            return scorer(self.place(features.take(slice(start, start + BLOCK_ROWS))))

        starts = range(0, features.rows, BLOCK_ROWS)
        return np.concatenate(list(workers.map(score_block, starts, label="Scoring rows")))


def _states(column: Feature) -> Ints:
    return column.values + 1 if column.kind == "category" else column.missing.astype(int)


def neighbour_distance(known: Floats, random: np.random.Generator) -> Scorer:
    """The mean distance to the nearest known row in each of five random parts.

    That is nearly the mean distance to the five nearest, and needs no sorting.
    """
    parts = [
        np.vstack([-2 * known[rows].T, np.square(known[rows]).sum(axis=1)]).astype(np.float32)
        for rows in np.array_split(random.permutation(len(known)), min(NEIGHBOURS, len(known)))
    ]

    def score(matrix: Floats) -> Floats:
        padded = np.column_stack([matrix, np.ones(len(matrix))]).astype(np.float32)
        total = np.zeros(len(matrix))
        for part in parts:
            pieces = np.array_split(padded, -(-len(padded) // CACHED_ROWS))
            nearest = np.concatenate([(piece @ part).argmin(axis=1) for piece in pieces])
            # The fast search cancels digits, so the distance that it finds is measured again.
            total += np.linalg.norm(matrix + part[:-1].T[nearest] / 2, axis=1)
        return total / len(parts)

    return score


def mahalanobis_distance(known: Floats) -> Scorer:
    """With the covariance shrunk a little, so that constant and redundant columns do no harm."""
    centre = known.mean(axis=0)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(known, rowvar=False)))
    shrinkage = np.clip(known.shape[1] / len(known) / 10, 1e-4, 0.5)
    whitening = axes / np.sqrt((1 - shrinkage) * variances.clip(0) + shrinkage)
    return lambda matrix: np.linalg.norm((matrix - centre) @ whitening, axis=1)


def negative_log_density(known: Floats, random: np.random.Generator) -> Scorer:
    """Under a Gaussian mixture, whose components double for as long as BIC improves."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    best = None
    for components in (count for count in (1, 2, 4, 8, 16) if 5 * count <= len(known) + 3):
        mixture = GaussianMixture(
            components,
            covariance_type="full" if known.shape[1] <= min(50, len(known) / 10) else "diag",
            reg_covar=1e-2,
            max_iter=30,
            init_params="k-means++",
            random_state=int(random.integers(2**32)),
        )
        # A rough fit costs some power, never the flag rate.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            mixture.fit(known)
        if best is not None and mixture.bic(known) >= best.bic(known):
            break
        best = mixture
    assert best is not None
    return lambda matrix: -best.score_samples(matrix)


def ensemble_disagreement(known: Floats, target: Target, random: np.random.Generator) -> Scorer:
    """The spread of networks with random hidden layers, each fitted to a reweighted sample.

    They agree where labels hold them together. Trees would agree far from the data too.
    """
    if target.classes:
        frequent = np.argsort(-np.bincount(target.values), kind="stable")[:32]
        wanted = (target.values[:, None] == frequent).astype(float)
    else:
        wanted = target.values[:, None]
    wanted = wanted - wanted.mean(axis=0)
    width, units = known.shape[1], 64
    members = []
    for _ in range(MEMBERS):
        layer = random.normal(size=(width, units)) / np.sqrt(width), random.normal(size=units)
        hidden = np.maximum(known @ layer[0] + layer[1], 0)
        weighted = hidden.T * random.exponential(size=len(known))
        # Pulled towards a random guess, not zero, a member keeps its own mind where no row speaks.
        guess = random.normal(size=(units, wanted.shape[1])) * wanted.std(axis=0)
        head = np.linalg.solve(weighted @ hidden + np.eye(units), weighted @ wanted + guess)
        members.append((layer, head))

    def score(matrix: Floats) -> Floats:
        outputs = [np.maximum(matrix @ w + b, 0) @ head for (w, b), head in members]
        return disagreement(np.array(outputs))

    return score


def disagreement(outputs: Floats) -> Floats:
    """Of members x rows x outputs: each row's standard deviation across the members."""
    return np.asarray(np.sqrt(outputs.var(axis=0).sum(axis=1)))
