"""The user's own model: an estimator, or a function from a DataFrame to predictions."""

import inspect
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shiftaudit.models.answers import read_answers
from shiftaudit.models.base import Model, ModelError, Output, Target, blaming_model
from shiftaudit.models.features import Features
from shiftaudit.models.preprocessing import Preprocessor
from shiftaudit.models.trained import TrainedModel
from shiftaudit.runtime.arrays import Array
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.task import Family

#: Libraries whose estimators take a matrix of numbers, and need no column names.
_MATRIX_LIBRARIES = ("sklearn.", "lightgbm.", "xgboost.", "shiftaudit.")
#: Steps that pick columns or encode text, and so want the table as it is.
_TABLE_STEPS = re.compile("ColumnTransformer|FunctionTransformer|.*Encoder|.*Vectorizer")
_FAMILIES: dict[str | None, Family] = {"classifier": "classes", "regressor": "numbers"}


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
        if self.wants_array:
            if given.shape[1] != self.model.n_features_in_:
                raise ModelError(
                    f"The model {self.name} was fitted on {self.model.n_features_in_} unnamed "
                    f"columns, and is given {listing(features.names)}. Name its own, in their "
                    "order, with --features."
                )
            given = given.to_numpy()
        target, proba = self.target, None
        with blaming_model(f"The model {self.name} could not predict"):
            if target.classes and target.wants_proba and hasattr(self.model, "predict_proba"):
                proba = self.model.predict_proba(given.copy())
            answers = getattr(self.model, "predict", self.model)(given)
            classes = getattr(self.model, "classes_", None)
            return read_answers(answers, proba, classes, target, features.rows)


class Own(Model):
    holds_gil = True

    def __init__(self, name: str, model: Any, seed: int) -> None:
        self.name = name
        self.model = model
        self.seed = seed % 2**32
        # A frozen estimator's fit does nothing, which would pass off old rows as unseen.
        frozen = type(_last_step(model)).__name__ == "FrozenEstimator"
        self.trainable = hasattr(model, "fit") and hasattr(model, "predict") and not frozen
        self.ready = not self.trainable or _is_fitted(model)
        names = getattr(model, "feature_names_in_", None) if self.ready else None
        self.columns = None if names is None else tuple(map(str, names))
        self.family = _family(model)

    def as_given(self, target: Target) -> FittedOwn:
        if not self.ready:
            super().as_given(target)
        if isinstance(self.model, TrainedModel):
            target = self.model.coded_for(target)
        wants_array = self.columns is None and hasattr(self.model, "n_features_in_")
        return FittedOwn(self.name, self.model, _without_rows(target), wants_array)

    def fit(self, features: Features, target: Target) -> FittedOwn:
        if not self.trainable:
            raise ModelError(
                f"The model {self.name} cannot be refitted. Give an estimator with fit and predict."
            )
        values, coding = target.values, _without_rows(target)
        if target.classes:
            target.seen_classes()
            labels = _labels(target)
            values = labels[values]
            coding = replace(coding, aliases={str(name): code for code, name in enumerate(labels)})
        with blaming_model(f"The model {self.name} could not be fitted"):
            estimator = self._fresh()
            preprocessor = _preprocessor_for(estimator, features)
            estimator.fit(_inputs(features, preprocessor), values, **_extras(estimator, target))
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
    return Target(
        np.empty(0), target.classes, aliases=target.aliases, wants_proba=target.wants_proba
    )


def _labels(target: Target) -> Array:
    """Each class as the table has it, which is how settings such as `class_weight` name it."""
    names = target.classes
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names):
        return np.array([int(name) for name in names])
    merged = target.aliases and not set(names) <= set(target.aliases)
    if merged or names == ("false", "true"):
        return np.arange(len(names))
    return np.array(names, dtype=object)


def _inputs(features: Features, preprocessor: Preprocessor | None) -> Any:
    return features.to_frame() if preprocessor is None else preprocessor.transform(features)


def _is_fitted(model: Any) -> bool:
    if hasattr(model, "__sklearn_is_fitted__"):
        return bool(model.__sklearn_is_fitted__())
    if not hasattr(model, "get_params"):
        return True  # Outside scikit-learn's conventions only trying can tell.
    return any(name.endswith("_") and not name.startswith("__") for name in vars(model))


def _family(model: Any) -> Family | None:
    if isinstance(model, TrainedModel):
        return "classes" if model.classes else "numbers"
    try:
        kind = model.__sklearn_tags__().estimator_type
    except AttributeError:
        kind = getattr(model, "_estimator_type", None)
    return _FAMILIES.get(kind)


def _preprocessor_for(estimator: Any, features: Features) -> Preprocessor | None:
    """One-hot text and, if need be, fill gaps, for an estimator that can do neither itself."""
    from sklearn.utils import get_tags

    if not hasattr(estimator, "__sklearn_tags__"):
        return None
    parts = [estimator, *estimator.get_params().values()]
    kinds = [type(part) for part in parts if hasattr(part, "fit")]
    for kind in kinds:
        if _TABLE_STEPS.fullmatch(kind.__name__) or not kind.__module__.startswith(
            _MATRIX_LIBRARIES
        ):
            return None
    imputes = any(kind.__name__.endswith("Imputer") for kind in kinds)
    if imputes or get_tags(_last_step(estimator)).input_tags.allow_nan:
        return Preprocessor.fit(features, standardise=False)
    scaling = Preprocessor.fit(features)
    return replace(scaling, mean=np.zeros_like(scaling.mean), factor=np.sign(scaling.factor))


def _last_step(estimator: Any) -> Any:
    return _last_step(estimator.steps[-1][1]) if hasattr(estimator, "named_steps") else estimator


def _extras(estimator: Any, target: Target) -> dict[str, Array]:
    """What else `fit` is given, addressed to a pipeline's last step."""
    if hasattr(estimator, "named_steps"):
        step, last = estimator.steps[-1]
        return {f"{step}__{name}": values for name, values in _extras(last, target).items()}
    extras: dict[str, Array] = {} if target.weights is None else {"sample_weight": target.weights}
    if target.groups is not None and "groups" in inspect.signature(estimator.fit).parameters:
        extras["groups"] = target.groups
    return extras
