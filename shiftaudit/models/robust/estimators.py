"""The robust methods as scikit-learn estimators."""

import warnings
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.utils import check_consistent_length, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from shiftaudit.models.robust.judging import WorstError
from shiftaudit.models.robust.losses import Loss, cross_entropy, squared_error
from shiftaudit.models.robust.methods.jtt import NO_ERRORS
from shiftaudit.models.robust.problem import HIDDEN, Problem, Rows, Validation
from shiftaudit.models.robust.recipes import Recipe, require_recipe
from shiftaudit.models.robust.search import SETTINGS, Search, check_setting, usual_grid
from shiftaudit.models.splits import hold_out
from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing


class _Robust(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        method: str = "erm",
        *,
        estimator: Any = None,
        hidden: int = HIDDEN,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        l2: float | None = None,
        eta: float | None = None,
        adjustment: float | None = None,
        worst_share: float | None = None,
        first_epochs: int | None = None,
        upweight: float | None = None,
        c: float | None = None,
        rho: float | None = None,
        gamma: float | None = None,
        early_stopping: bool = True,
        validation_fraction: float = 0.2,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.estimator = estimator
        self.hidden = hidden
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.l2 = l2
        self.eta = eta
        self.adjustment = adjustment
        self.worst_share = worst_share
        self.first_epochs = first_epochs
        self.upweight = upweight
        self.c = c
        self.rho = rho
        self.gamma = gamma
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
    ) -> Self:
        """`groups` gives each row's group or domain, in one column or several to cross.

        Rows of one of the `clusters` are all trained on or all held out for validation.
        """
        recipe = self._recipe()
        if recipe.needs_groups and groups is None:
            raise InputError(f"{recipe.name} needs each row's group: fit(X, y, groups=...).")
        rules = {"y_numeric": is_regressor(self), "ensure_min_samples": 2, **self._array_rules()}
        x, labels = validate_data(self, X, y, **rules)
        check_consistent_length(x, sample_weight, groups, clusters)
        targets, loss = self._targets(labels)
        codes = np.zeros(len(x), np.int64) if groups is None else _codes(groups)
        weights = _weights(sample_weight, len(x))
        rows = Rows(x=x, y=targets, weights=weights, groups=codes, domains=codes)
        problem = Problem(
            training=rows,
            validation=None,
            loss=loss,
            hidden=self.hidden,
            epochs=self.epochs,
            batch_size=self.batch_size,
        )
        given = {name: [value] for name, value in self._given_settings(recipe).items()}
        search = Search(recipe, problem, given, self.estimator)
        seed = int(check_random_state(self.random_state).randint(2**31))
        if search.needs_validation:
            training, validation = self._split(recipe, rows, clusters, seed)
            problem = replace(problem, training=training, validation=validation)
        run = replace(search, problem=problem).in_two_passes(seed)
        if run is None or run.model is None:
            raise InputError(
                f"{recipe.name} diverged. Standardise the features or lower the learning rate."
            )
        if run.errors is not None and not run.errors.any():
            warnings.warn(NO_ERRORS, stacklevel=2)
        self.model_ = run.model
        self.settings_ = run.settings | run.found
        return self

    def _targets(self, labels: Array) -> tuple[Array, Loss]:
        raise NotImplementedError

    def _predictions(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.model_.predict(validate_data(self, X, reset=False, **self._array_rules()))

    def _array_rules(self) -> dict[str, Any]:
        if self.estimator is None:
            return {"dtype": np.float32, "order": "C"}
        return {"ensure_all_finite": False}

    def _recipe(self) -> Recipe:
        check_scalar(self.hidden, "hidden", Integral, min_val=0)
        for name in ("epochs", "batch_size"):
            if getattr(self, name) is not None:
                check_scalar(getattr(self, name), name, Integral, min_val=1)
        recipe = require_recipe(self.method, "mlp" if self.hidden else "linear")
        if self.estimator is not None:
            recipe = replace(recipe, model=type(self.estimator).__name__)
            if not has_fit_parameter(self.estimator, "sample_weight"):
                raise InputError(f"{recipe.model} takes no sample_weight, so it cannot be wrapped.")
        elif recipe.wraps:
            raise InputError(f"Give the model to wrap as estimator=, not as in {self.method!r}.")
        if obstacle := recipe.obstacle(regression=is_regressor(self)):
            raise InputError(obstacle)
        if recipe.keep == "best" and not self.early_stopping:
            return replace(recipe, keep="last")
        return recipe

    def _given_settings(self, recipe: Recipe) -> dict[str, float]:
        given = {name: getattr(self, name) for name in SETTINGS if getattr(self, name) is not None}
        for name, value in given.items():
            check_setting(name, value)
        if unused := sorted(given.keys() - usual_grid(recipe).keys()):
            raise InputError(f"{recipe.name} has no setting {listing(unused)}.")
        return given

    def _split(
        self, recipe: Recipe, rows: Rows, clusters: ArrayLike | None, seed: int
    ) -> tuple[Rows, Validation]:
        if not 0 < self.validation_fraction < 1:
            raise InputError(
                f"validation_fraction must be between 0 and 1, not {self.validation_fraction}."
            )
        counting = np.flatnonzero(rows.weights)
        cells = rows.groups if is_regressor(self) else _codes(np.c_[rows.groups, rows.y])
        held = hold_out(
            len(counting),
            self.validation_fraction,
            seed=seed,
            clusters=None if clusters is None else _codes(clusters)[counting],
            strata=cells[counting],
        )
        training, validation = rows.take(counting[~held]), rows.take(counting[held])
        if not recipe.method.for_worst_group:
            validation = replace(validation, groups=np.zeros_like(validation.groups))
        elif not rows.groups.any():
            # With no groups to go by, the worst class stands in for the worst group.
            validation = replace(validation, groups=cells[counting[held]])
        return training, Validation(validation, WorstError(validation))


class RobustClassifier(ClassifierMixin, _Robust):  # type: ignore[misc]
    """A linear model or an MLP trained by a robust `method`, such as `"jtt"` or `"coral+swad"`.

    It expects standardised features. `hidden=0` makes it linear, and `estimator` is another model
    for `reweight` or `jtt` to wrap. Settings left as None, and the epoch, are chosen on a
    `validation_fraction` of the rows; `settings_` holds the outcome.
    """

    def _targets(self, labels: Array) -> tuple[Array, Loss]:
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The training rows hold only one class, and a classifier needs two.")
        return codes, cross_entropy(len(self.classes_))

    def predict_proba(self, X: ArrayLike) -> Floats:
        return self._predictions(X)

    def predict(self, X: ArrayLike) -> Array:
        codes = self._predictions(X).argmax(axis=1)
        labels: Array = self.classes_[codes]
        return labels


class RobustRegressor(RegressorMixin, _Robust):  # type: ignore[misc]
    """As `RobustClassifier`, for a number. Every method but `jtt` and `lff` applies."""

    def _targets(self, labels: Array) -> tuple[Array, Loss]:
        values = labels.astype(np.float64)
        return values, squared_error(values)

    def predict(self, X: ArrayLike) -> Floats:
        return self._predictions(X)


def make_estimator(
    recipe: Recipe, *, regression: bool, seed: int, wrapped: Any = None
) -> RobustClassifier | RobustRegressor:
    """The estimator that `--model` names. `wrapped` is the model that `recipe.wraps` names."""
    kind = RobustRegressor if regression else RobustClassifier
    return kind(recipe.name, estimator=wrapped, random_state=seed % 2**32)


def _codes(keys: ArrayLike) -> Ints:
    """A code for each distinct value, or row of values. Missing is a value like any other."""
    columns = np.asarray(keys).reshape(np.shape(keys)[0], -1).T
    codes = np.zeros(columns.shape[1], np.int64)
    for column in columns:
        values = column.astype(str) if column.dtype == object else column
        distinct, places = np.unique(values, return_inverse=True)
        codes = np.unique(codes * len(distinct) + places, return_inverse=True)[1]
    return codes


def _weights(given: ArrayLike | None, rows: int) -> Floats:
    weights = np.ones(rows) if given is None else np.asarray(given, dtype=np.float64)
    if weights.ndim != 1 or not (np.all(np.isfinite(weights) & (weights >= 0)) and weights.any()):
        raise InputError(
            "sample_weight takes one finite weight a row, none negative, not all zero."
        )
    return weights
