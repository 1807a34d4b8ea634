import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shiftaudit import InputError
from shiftaudit.models.base import ModelError, Target
from shiftaudit.models.loading import find_model
from tests.models.helpers import features_of, labels_for, linear_pipeline, messy_frame, pipeline

FRAME = messy_frame(90)
FEATURES = features_of(FRAME)
NUMBERS = Target(labels_for(FRAME, 0))
CLASSES = Target(labels_for(FRAME, 3), ("cat", "dog", "eel"))
NAMES = np.array(CLASSES.classes)[CLASSES.values]


def own(model, trust=False):
    return find_model(model, seed=0, trust=trust)


class MeanOfKind(BaseEstimator):
    def fit(self, X, y, groups=None):
        self.means_, self.groups_ = pd.Series(y).groupby(X["kind"]).mean(), groups
        return self

    def predict(self, X):
        return X["kind"].map(self.means_).fillna(0)


def test_a_fitted_pipeline_is_used_as_it_is_and_its_classes_are_matched_by_name():
    fitted = linear_pipeline(3).fit(FRAME, NAMES)
    model = own(fitted)

    output = model.as_given(Target(np.empty(0), ("eel", "dog"))).predict(FEATURES)

    assert model.ready and model.columns == tuple(FRAME.columns)
    assert (np.array(["eel", "dog", "cat"])[output.pred] == fitted.predict(FRAME)).all()
    assert output.proba == pytest.approx(fitted.predict_proba(FRAME)[:, ::-1])


@pytest.mark.parametrize("steps", [[], [StandardScaler()]])
def test_an_estimator_that_takes_only_numbers_gets_medians_and_one_hot(steps):
    estimator = make_pipeline(*steps, Ridge()) if steps else Ridge()
    weights = np.linspace(0.1, 2, 90)

    fitted = own(estimator).fit(FEATURES, Target(NUMBERS.values, weights=weights))

    expected = pipeline(make_pipeline(*steps, Ridge()), SimpleImputer(strategy="median"))
    expected.fit(FRAME, NUMBERS.values, model__ridge__sample_weight=weights)
    assert fitted.predict(FEATURES).pred == pytest.approx(expected.predict(FRAME))
    assert not own(estimator).ready


def test_a_custom_estimator_gets_the_frame_and_the_groups():
    groups = np.arange(90) % 3

    fitted = own(MeanOfKind).fit(FEATURES, Target(NUMBERS.values, groups=groups))

    expected = MeanOfKind().fit(FRAME, NUMBERS.values).predict(FRAME)
    assert fitted.predict(FEATURES).pred == pytest.approx(expected)
    assert fitted.model.groups_ is groups


def test_class_weights_may_name_the_tables_labels():
    estimator = LogisticRegression(
        class_weight={"cat": 1, "dog": 1e4, "eel": 1}, solver="newton-cg"
    )

    assert set(own(estimator).fit(FEATURES, CLASSES).predict(FEATURES).pred) == {1}


def test_an_unseeded_estimator_gives_the_same_numbers_twice():
    model = own(RandomForestRegressor(3))

    first, second = (model.fit(FEATURES, NUMBERS).predict(FEATURES).pred for _ in range(2))

    assert (first == second).all()


def test_a_frozen_estimator_cannot_pass_for_refitted():
    assert not own(FrozenEstimator(Ridge().fit([[0], [1]], [0, 1]))).trainable


@pytest.mark.parametrize(
    ("answers", "proba"),
    [
        ([0, 1, 1], None),
        ([False, True, True], None),
        ([0.0, 1.0, 1.0], None),
        ([[0.2], [0.5], [0.9]], [0.2, 0.5, 0.9]),
        ([[0.8, 0.2], [0.4, 0.6], [0.1, 0.9]], [0.2, 0.6, 0.9]),
        (pd.DataFrame({"1": [0.2, 0.6, 0.9], "0": [0.8, 0.4, 0.1]}), [0.2, 0.6, 0.9]),
    ],
)
def test_a_function_may_answer_with_labels_or_probabilities(answers, proba):
    fitted = own(lambda frame: answers).as_given(Target(np.empty(0), ("0", "1")))

    output = fitted.predict(FEATURES.take(slice(3)))

    assert output.pred.tolist() == [0, 1, 1]
    assert (None if output.proba is None else output.proba[:, 1].tolist()) == proba


@pytest.mark.parametrize(
    ("function", "target", "message"),
    [
        (lambda frame: [1.0], NUMBERS, "one prediction for each row"),
        (lambda frame: frame.x0, NUMBERS, "missing or infinite"),
        (lambda frame: frame.absent, NUMBERS, "could not predict: AttributeError"),
        (lambda frame: np.zeros(90, int), CLASSES, "predicts '0', but the labels are 'cat'"),
        (lambda frame: np.full((90, 3), 2.0), CLASSES, "outside 0 to 1"),
        (lambda frame: np.full((90, 2), 0.5), CLASSES, "one column for each class"),
    ],
)
def test_a_wrong_answer_is_the_models_error(function, target, message):
    with pytest.raises(ModelError, match=message):
        own(function).as_given(target).predict(FEATURES)


def test_a_module_in_the_working_folder_may_hold_an_estimator_or_make_one(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("lab_models.py").write_text(
        "from sklearn.linear_model import Ridge\nready = Ridge(7)\ndef make(): return Ridge(7)\n"
    )

    assert [own(f"lab_models:{name}").model.alpha for name in ("ready", "make")] == [7, 7]


@pytest.mark.parametrize(
    "estimator", [linear_pipeline(3), pipeline(HistGradientBoostingClassifier(max_iter=3))]
)
def test_a_skops_file_predicts_as_the_saved_estimator_did(estimator):
    skops.io.dump(estimator.fit(FRAME, NAMES), "model.skops")
    needs_trust = isinstance(estimator[-1], HistGradientBoostingClassifier)

    output = own("model.skops", needs_trust).as_given(CLASSES).predict(FEATURES)

    assert output.proba == pytest.approx(estimator.predict_proba(FRAME))


@pytest.mark.parametrize(
    ("path", "save", "why"),
    [("m.pkl", joblib.dump, "runs whatever code"), ("m.skops", skops.io.dump, "MeanOfKind")],
)
def test_what_can_run_code_loads_only_when_trusted(path, save, why):
    save(MeanOfKind(), path)

    with pytest.raises(InputError, match=f"{why}.*--trust-model"):
        own(path)
    assert isinstance(own(path, trust=True).model, MeanOfKind)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("forrest", "Did you mean 'forest'"),
        ("absent.skops", "no model file"),
        ("broken.skops", "Cannot load"),
        ("broken.onnx", "a saved model is .skops"),
        ("no_such_module:model", "ModuleNotFoundError"),
        ("math:pi", "cannot predict"),
    ],
)
def test_a_model_that_cannot_be_found_is_explained(given, message):
    for name in ("broken.skops", "broken.onnx"):
        Path(name).write_text("not a model")

    with pytest.raises(InputError, match=message):
        own(given)


def test_a_model_may_answer_only_with_a_class_that_the_table_lacks():
    fitted = linear_pipeline(3).fit(FRAME, NAMES)
    cats = FEATURES.take(fitted.predict(FRAME) == "cat")

    output = (
        own(fitted).as_given(Target(np.empty(0), ("dog", "eel"), wants_proba=False)).predict(cats)
    )

    assert (set(output.pred), output.other_classes, output.proba) == ({2}, ("cat",), None)
