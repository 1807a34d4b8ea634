"""The built-in models that are scikit-learn estimators: tree ensembles and the robust methods."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shiftaudit.models.base import Model, Output, Target, blaming_model
from shiftaudit.models.features import Features
from shiftaudit.models.preprocessing import Preprocessor
from shiftaudit.models.robust.recipes import Recipe
from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.runtime.errors import InputError


@dataclass(frozen=True, slots=True, eq=False)
class FittedEstimator:
    preprocessor: Preprocessor
    #: The matrix's columns that held any value in training.
    filled: Ints
    estimator: Any
    classes: int

    def predict(self, features: Features) -> Output:
        matrix = _narrowed(self.preprocessor.transform(features), self.filled)
        with blaming_model("The model could not predict"):
            if not self.classes:
                return Output(self.estimator.predict(matrix).astype(float))
            proba = self.estimator.predict_proba(matrix).astype(float)
        return Output.of_classes(proba, self.estimator.classes_, self.classes)


class Trees(Model):
    """`gbm` or `forest`, on raw numbers and one-hot categories."""

    def __init__(self, name: str, seed: int) -> None:
        # Imported before any fit starts, so that the limit on threads reaches its OpenMP.
        from sklearn import ensemble

        self.name = name
        self.seed = seed % 2**32
        self.holds_gil = name == "gbm"
        self.regressor, self.classifier = {
            "gbm": (
                ensemble.HistGradientBoostingRegressor,
                ensemble.HistGradientBoostingClassifier,
            ),
            "forest": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
        }[name]

    def fit(self, features: Features, target: Target) -> FittedEstimator:
        return _fit(self.name, self.estimator(target), features, target, standardise=False)

    def estimator(self, target: Target) -> Any:
        if not target.classes:
            return self.regressor(random_state=self.seed)
        # Early stopping splits each class in two, which a class of one row rules out.
        if self.name == "gbm" and 1 in np.bincount(target.values):
            return self.classifier(random_state=self.seed, early_stopping=False)
        return self.classifier(random_state=self.seed)


class Robust(Model):
    holds_gil = True

    def __init__(self, name: str, recipe: Recipe, seed: int) -> None:
        self.name = name
        self.recipe = recipe
        self.seed = seed
        self.needs_groups = recipe.needs_groups

    def fit(self, features: Features, target: Target) -> FittedEstimator:
        from shiftaudit.models.robust.estimators import make_estimator

        if obstacle := self.recipe.obstacle(regression=not target.classes):
            raise InputError(obstacle)
        wraps = self.recipe.wraps
        wrapped = Trees(wraps, self.seed).estimator(target) if wraps else None
        estimator = make_estimator(
            self.recipe, regression=not target.classes, seed=self.seed, wrapped=wrapped
        )
        return _fit(
            self.name,
            estimator,
            features,
            target,
            standardise=not wraps,
            groups=target.groups,
            clusters=target.clusters,
        )


def _fit(
    name: str,
    estimator: Any,
    features: Features,
    target: Target,
    *,
    standardise: bool,
    **extras: Ints | None,
) -> FittedEstimator:
    if target.classes:
        target.seen_classes()
    preprocessor = Preprocessor.fit(features, standardise=standardise)
    matrix = preprocessor.transform(features)
    filled = np.flatnonzero(~np.isnan(matrix).all(axis=0))
    # Even a robust method's own refusal is of these rows only, so other folds and refits go on.
    with blaming_model(f"The model {name} could not be fitted", sparing=()):
        estimator.fit(
            _narrowed(matrix, filled), target.values, sample_weight=target.weights, **extras
        )
    return FittedEstimator(preprocessor, filled, estimator, len(target.classes))


def _narrowed(matrix: Floats, columns: Ints) -> Floats:
    return matrix if len(columns) == matrix.shape[1] else matrix[:, columns]
