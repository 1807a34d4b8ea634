"""The user's own model: an estimator, or a function from a DataFrame to predictions."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shiftaudit.models.answers import read_answers
from shiftaudit.models.base import Model, ModelError, Output, Target, blaming_model
from shiftaudit.models.features import Features
from shiftaudit.models.preprocessing import Preprocessor


@dataclass(frozen=True, slots=True, eq=False)
class FittedOwn:
    name: str
    model: Any
    #: Says how to code the model's answers; holds no rows.
    target: Target
    #: For an estimator that was fitted on an array, and warns when given column names.
    wants_array: bool = False
    preprocessor: Preprocessor | None = None

    def predict(self, features: Features) -> Output:
        given = _inputs(features, self.preprocessor)
        given = given.to_numpy() if self.wants_array else given
        proba = None
        with blaming_model(f"The model {self.name} could not predict"):
            if self.target.classes and hasattr(self.model, "predict_proba"):
                proba = self.model.predict_proba(given.copy())
            answers = getattr(self.model, "predict", self.model)(given)
            classes = getattr(self.model, "classes_", None)
            return read_answers(answers, proba, classes, self.target, features.rows)


class Own(Model):
    holds_gil = True

    def __init__(self, name: str, model: Any, seed: int) -> None:
        self.name = name
        self.model = model
        self.seed = seed % 2**32
        self.trainable = hasattr(model, "fit") and hasattr(model, "predict")
        self.ready = not self.trainable or _is_fitted(model)
        names = getattr(model, "feature_names_in_", None) if self.ready else None
        self.columns = None if names is None else tuple(map(str, names))

    def as_given(self, target: Target) -> FittedOwn:
        if not self.ready:
            super().as_given(target)
        wants_array = self.columns is None and hasattr(self.model, "n_features_in_")
        return FittedOwn(self.name, self.model, _without_rows(target), wants_array)

    def fit(self, features: Features, target: Target) -> FittedOwn:
        if not self.trainable:
            raise ModelError(
                f"The model {self.name} has no fit method, so it cannot be refitted. "
                "Give an estimator with fit and predict."
            )
        if target.classes:
            target.seen_classes()
            # Some libraries insist on classes that count from 0 and skip none.
            seen, values = np.unique(target.values, return_inverse=True)
            aliases = {str(place): int(code) for place, code in enumerate(seen)}
        else:
            values, aliases = target.values, {}
        with blaming_model(f"The model {self.name} could not be fitted"):
            estimator = self._fresh()
            preprocessor = _preprocessor_for(estimator, features)
            weights = {} if target.weights is None else {_weight_name(estimator): target.weights}
            estimator.fit(_inputs(features, preprocessor), values, **weights)
        coding = replace(_without_rows(target), aliases=aliases)
        return FittedOwn(self.name, estimator, coding, preprocessor=preprocessor)

    def _fresh(self) -> Any:
        """An unfitted copy, with any seed that the user left open set to ours."""
        from sklearn.base import clone

        estimator = clone(self.model, safe=False)
        if hasattr(estimator, "get_params") and hasattr(estimator, "set_params"):
            open_seeds = [
                name
                for name, value in estimator.get_params().items()
                if name.rpartition("__")[2] == "random_state" and value is None
            ]
            estimator.set_params(**dict.fromkeys(open_seeds, self.seed))
        return estimator


def _without_rows(target: Target) -> Target:
    return Target(np.empty(0), target.classes, aliases=target.aliases)


def _inputs(features: Features, preprocessor: Preprocessor | None) -> Any:
    return features.to_frame() if preprocessor is None else preprocessor.transform(features)


def _is_fitted(model: Any) -> bool:
    if hasattr(model, "__sklearn_is_fitted__"):
        return bool(model.__sklearn_is_fitted__())
    if not hasattr(model, "get_params"):
        return True  # Outside scikit-learn's conventions only trying can tell.
    return any(name.endswith("_") and not name.startswith("__") for name in vars(model))


def _preprocessor_for(estimator: Any, features: Features) -> Preprocessor | None:
    """Ours, for a bare estimator that could not take this text or these missing values."""
    if not hasattr(estimator, "__sklearn_tags__") or _prepares_its_inputs(estimator):
        return None
    from sklearn.utils import get_tags

    takes_missing = get_tags(estimator).input_tags.allow_nan
    plain = all(column.stored == "number" for column in features)
    if plain and (takes_missing or not any(column.missing.any() for column in features)):
        return None
    return Preprocessor.fit(features, standardise=not takes_missing)


def _prepares_its_inputs(estimator: Any) -> bool:
    parts = [estimator, *estimator.get_params().values()]
    return any(hasattr(part, "steps") for part in parts)


def _weight_name(estimator: Any) -> str:
    """The argument that takes weights to a pipeline's last step."""
    if not hasattr(estimator, "steps"):
        return "sample_weight"
    name, last = estimator.steps[-1]
    return f"{name}__{_weight_name(last)}"
