"""A classifier that tells current rows from reference rows, and so estimates their density ratio.

It blends a logistic model on squares and products, which needs few rows, with boosted trees,
which need no smoothness. The blend is fitted on held-out rows, which also calibrates it.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from shiftaudit.models.features import Feature, Features
from shiftaudit.models.log_loss import linear_scores
from shiftaudit.models.preprocessing import Preprocessor
from shiftaudit.models.solvers import logistic
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.parallel import Workers

MOST_LEVELS = 24
MOST_LINEAR_TERMS = 200
MOST_PRODUCTS = 40
MOST_TREE_COLUMNS = 32
#: In standard deviations. Unbounded, one wild value would decide every square and product.
WIDEST = 5
LARGEST_LOG_RATIO = 12
#: Rows are judged in blocks, which bound memory and still repay the cost of each column's calls.
BLOCK_CELLS, FEWEST_BLOCK_ROWS = 1_000_000, 4_000


@dataclass(frozen=True, slots=True, eq=False)
class _Encoder:
    """Features as a narrow matrix in which missingness and rare levels still show."""

    with_gaps: frozenset[str]
    #: For a category with many levels: each level's code among the frequent ones, and its lean.
    crowded: dict[str, tuple[Ints, Floats]]

    @classmethod
    def fit(cls, features: Features, is_current: Bools) -> "_Encoder":
        crowded = {}
        for column in features:
            if len(column.levels) > MOST_LEVELS:
                codes = column.values % (len(column.levels) + 1)
                counts = np.bincount(codes, minlength=len(column.levels) + 1)
                frequent = np.argsort(-counts[:-1], kind="stable")[:MOST_LEVELS]
                place = np.full(len(counts), MOST_LEVELS)
                place[[*frequent, -1]] = [*range(MOST_LEVELS), -1]
                excess = np.bincount(codes, is_current - is_current.mean(), len(counts))
                crowded[column.name] = place, np.where(counts < 10, 0, excess / (counts + 10))
        gaps = (c.name for c in features if c.kind != "category" and c.missing.any())
        return cls(frozenset(gaps), crowded)

    def expand(self, features: Features) -> Features:
        """Each new column is named by its number, a colon, and the feature that it comes from."""
        columns = []
        for column in features:
            if column.name in self.with_gaps:
                columns.append(Feature(column.name, "number", column.missing.astype(float)))
            if column.name in self.crowded:
                place, lean = self.crowded[column.name]
                columns.append(Feature(column.name, "number", lean[column.values]))
                levels = tuple(map(str, range(MOST_LEVELS + 1)))
                column = replace(column, values=place[column.values], levels=levels)
            columns.append(column)
        return Features(tuple(replace(c, name=f"{at}:{c.name}") for at, c in enumerate(columns)))


@dataclass(frozen=True, slots=True, eq=False)
class _Terms:
    """The columns, and pairs of columns, whose means differ most between the sides."""

    linear: Ints
    products: Ints
    for_trees: Ints

    @classmethod
    def screen(cls, matrix: Floats, is_current: Bools) -> "_Terms":
        padded = np.column_stack([matrix, np.ones(len(matrix))]).astype(np.float32)
        sides = padded[is_current], padded[~is_current]
        means = [side.T @ side / len(side) for side in sides]
        squares = np.square(padded)
        variance = squares.T @ squares / len(padded) - np.square(
            np.average(means, axis=0, weights=[len(side) for side in sides])
        )
        noise = np.sqrt(variance.clip(1e-9) * sum(1 / len(side) for side in sides))
        z = np.abs(means[0] - means[1]) / noise
        pairs = np.triu(z[:-1, :-1])
        found = np.argwhere(pairs > np.sqrt(2 * np.log(pairs.size / 2 + 1)))
        products = found[np.argsort(-pairs[tuple(found.T)], kind="stable")[:MOST_PRODUCTS]]
        affordable = np.clip(min(map(len, sides)) // 20, 3, MOST_LINEAR_TERMS)
        linear = np.union1d(np.argsort(-z[-1, :-1], kind="stable")[:affordable], products)
        promise = np.maximum(z[-1, :-1], z[:-1, :-1].max(axis=0) - 1)
        return cls(linear, products, np.argsort(-promise, kind="stable")[:MOST_TREE_COLUMNS])

    def design(self, matrix: Floats) -> Floats:
        design: Floats = matrix.T[np.append(self.linear, self.products[:, 0])]
        design[len(self.linear) :] *= matrix.T[self.products[:, 1]]
        return design.T


@dataclass(frozen=True, slots=True, eq=False)
class _Member:
    """Both models, fitted on all folds but one."""

    encoder: _Encoder
    preprocessor: Preprocessor
    terms: _Terms
    coefficients: Floats
    trees: Any
    #: The log odds that the trees learn from the sides' sizes alone.
    prior: float

    def opinions(self, features: Features, rows: Ints | None = None) -> Floats:
        """For these rows or all, x 2: the log ratio by the logistic model, and by the trees."""
        found = np.empty((features.rows if rows is None else len(rows), 2))
        step = max(FEWEST_BLOCK_ROWS, BLOCK_CELLS // len(self.preprocessor.sources))
        for start in range(0, len(found), step):
            block = slice(start, start + step)
            taken = features.take(block if rows is None else rows[block])
            matrix = self.preprocessor.transform(self.encoder.expand(taken))
            found[block, 1] = self.trees.decision_function(matrix[:, self.terms.for_trees])
            design = self.terms.design(matrix.clip(-WIDEST, WIDEST, out=matrix))
            found[block, 0] = linear_scores(design, self.coefficients)[0]
        found[:, 1] -= self.prior
        return found.clip(-LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)


@dataclass(frozen=True, slots=True, eq=False)
class DomainClassifier:
    """Its output is log(p_current(x) / p_reference(x)), whatever the sizes of the two sides."""

    #: Member k has not seen fold k.
    members: tuple[_Member, ...]
    blend: Floats
    #: The log ratio of each row that it was fitted on, by the member that has not seen it.
    held_out: Floats

    @classmethod
    def fit(
        cls, features: Features, is_current: Bools, folds: Ints, workers: Workers
    ) -> "DomainClassifier":
        """`folds` count from 0, and each side must have rows outside each fold."""
        from sklearn.ensemble import HistGradientBoostingClassifier

        fit = partial(_fit_member, HistGradientBoostingClassifier, features, is_current, folds)
        fitted = list(
            workers.map(fit, range(int(folds.max()) + 1), label="Telling the sides apart")
        )
        opinions = np.empty((features.rows, 2))
        for fold, (_, held_out) in enumerate(fitted):
            opinions[folds == fold] = held_out
        blend = _blend(opinions, is_current)
        return cls(tuple(member for member, _ in fitted), blend, linear_scores(opinions, blend)[0])

    def log_ratios(self, features: Features, folds: Ints, workers: Workers) -> Floats:
        """Each row's log ratio, by the member that has not seen its fold; NaN for fold -1."""
        found = np.full(features.rows, np.nan)

        def judge(fold: int) -> None:
            rows = np.flatnonzero(folds == fold)
            opinions = self.members[fold].opinions(features, rows)
            found[rows] = linear_scores(opinions, self.blend)[0]

        list(workers.map(judge, range(len(self.members))))
        return found

    @property
    def suspects(self) -> list[str]:
        """The features that the first member leans on, the likeliest first."""
        member = self.members[0]
        sources = (member.preprocessor.sources[at] for at in member.terms.for_trees)
        return list(dict.fromkeys(source.partition(":")[2] for source in sources))

    def first_log_ratios(self, features: Features) -> Floats:
        """By one member alone, where speed matters more than the last bit of accuracy."""
        found: Floats = linear_scores(self.members[0].opinions(features), self.blend)[0]
        return found

    def mean_log_ratios(self, features: Features, workers: Workers) -> Floats:
        """For rows that no member has seen: the mean over all of them."""
        opinions = workers.map(lambda member: member.opinions(features), self.members)
        mean: Floats = linear_scores(np.mean(list(opinions), axis=0), self.blend)[0]
        return mean


def _fit_member(
    boosting: Any, features: Features, is_current: Bools, folds: Ints, fold: int
) -> tuple[_Member, Floats]:
    training, sides = features.take(folds != fold), is_current[folds != fold]
    encoder = _Encoder.fit(training, sides)
    expanded = encoder.expand(training)
    preprocessor = Preprocessor.fit(expanded)
    matrix = preprocessor.transform(expanded)
    bounded = matrix.clip(-WIDEST, WIDEST)
    terms = _Terms.screen(bounded, sides)
    weights = _balancing(sides)
    large = len(sides) > 1_000
    trees = boosting(
        max_iter=40 if large else 15,
        learning_rate=0.25,
        max_leaf_nodes=12 if large else 6,
        min_samples_leaf=min(20, len(sides) // 8 + 1),
        l2_regularization=1,
        early_stopping=False,
        random_state=0,
    ).fit(matrix[:, terms.for_trees], sides)
    coefficients = logistic(terms.design(bounded), sides.astype(int), weights)
    prior = float(np.log(sides.sum() / (~sides).sum()))
    member = _Member(encoder, preprocessor, terms, coefficients, trees, prior)
    return member, member.opinions(features, np.flatnonzero(folds == fold))


def _balancing(is_current: Bools) -> Floats:
    """Row weights under which each side counts as much as the smaller one."""
    sizes = np.bincount(is_current)
    weights: Floats = (sizes.min() / sizes)[is_current.astype(int)]
    return weights


def _blend(opinions: Floats, is_current: Bools) -> Floats:
    """A model that does worse than chance on held-out rows is dropped, not turned round."""
    kept = np.ones(2, dtype=bool)
    while True:
        blend = logistic(opinions * kept, is_current.astype(int), _balancing(is_current))
        if (blend[:-1] >= 0).all():
            return blend
        kept[blend[:-1].argmin()] = False
