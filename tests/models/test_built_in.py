import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from shiftaudit.models.base import ModelError, Target
from shiftaudit.models.folds import out_of_fold
from shiftaudit.models.linear import Linear
from shiftaudit.models.loading import find_model
from shiftaudit.models.preprocessing import MOST_LEVELS, Preprocessor, level_notes
from shiftaudit.runtime.parallel import Workers
from tests.models.helpers import features_of, labels_for, linear_pipeline, messy_frame, pipeline


def assert_equals_pipeline(output, fitted, frame, tolerance):
    if output.proba is None:
        assert output.pred == pytest.approx(fitted.predict(frame), abs=tolerance)
    else:
        assert output.proba == pytest.approx(fitted.predict_proba(frame), abs=tolerance)
        assert (output.pred == fitted.predict(frame)).all()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("classes", "numbers"), [(0, 3), (0, 260), (2, 3), (4, 3), (4, 160)])
def test_linear_equals_the_scikit_learn_pipeline(classes, numbers, weighted):
    frame = messy_frame(numbers=numbers).assign(constant=0.1)
    y = labels_for(frame, classes)
    weights = np.random.default_rng(1).exponential(size=250) if weighted else None
    train, test = frame[50:], frame[:50]  # only the test rows have the level "rare"

    fitted = Linear().fit(features_of(train), Target(y[50:], tuple("abcd"[:classes]), weights))

    expected = linear_pipeline(classes).fit(train, y[50:], model__sample_weight=weights)
    assert_equals_pipeline(fitted.predict(features_of(test)), expected, test, 2e-5)


@pytest.mark.parametrize(
    ("name", "classes", "estimator"),
    [
        ("gbm", 0, ensemble.HistGradientBoostingRegressor),
        ("forest", 2, ensemble.RandomForestClassifier),
    ],
)
def test_trees_equal_scikit_learn(name, classes, estimator):
    frame = messy_frame(120)
    y, features = labels_for(frame, classes), features_of(frame)

    fitted = find_model(name, seed=3).fit(features, Target(y, tuple("ab"[:classes])))

    expected = pipeline(estimator(random_state=3)).fit(frame, y)
    assert_equals_pipeline(fitted.predict(features), expected, frame, 1e-9)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_shared_folds_equal_separate_fits_on_awkward_columns(classes, seed):
    rng = np.random.default_rng(seed)
    frame = messy_frame(seed=seed)
    folds = rng.integers(6, size=len(frame))
    frame = frame.assign(
        constant=7.7,
        huge_mean=1e9 + rng.normal(size=len(frame)),
        huge_in_one_fold=rng.normal(size=len(frame)) * np.where(folds == 0, 1e8, 1),
        varies_in_one_fold=np.where(folds == 1, rng.normal(size=len(frame)), 0.3),
        known_in_one_fold=np.where(folds == 2, rng.normal(size=len(frame)), np.nan),
        never_known=np.nan,
        tied=rng.choice([1, 2, 3, np.nan], len(frame)),
    )
    weights = rng.exponential(size=len(frame)) * (rng.random(len(frame)) > 0.1)
    target = Target(labels_for(frame, classes), tuple("abc"[:classes]), weights)
    features = features_of(frame)

    shared = out_of_fold(Linear(), features, target, folds, Workers(1))

    for held in (folds == fold for fold in range(6)):
        alone = Linear().fit(features.take(~held), target.take(~held)).predict(features.take(held))
        found, expected = (shared.proba, alone.proba) if classes else (shared.pred, alone.pred)
        assert found[held] == pytest.approx(expected, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize(("classes", "numbers"), [(0, 3), (2, 3), (4, 160)])
def test_a_folds_own_labels_do_not_reach_its_predictions(classes, numbers):
    frame = messy_frame(numbers=numbers)
    y, folds, features = labels_for(frame, classes), np.arange(300) % 3, features_of(frame)
    changed = np.where(folds == 0, y.max() - y, y)

    first, second = (
        out_of_fold(Linear(), features, Target(each, tuple("abcd"[:classes])), folds, Workers(1))
        for each in (y, changed)
    )

    name = "proba" if classes else "pred"
    assert getattr(first, name)[::3] == pytest.approx(getattr(second, name)[::3], abs=2e-5)


def test_a_class_that_training_lacks_gets_no_probability():
    frame = messy_frame()
    features, y = features_of(frame), labels_for(frame, 2) * 2

    output = Linear().fit(features, Target(y, ("a", "b", "c"))).predict(features)

    assert set(output.pred) == {0, 2}
    assert not output.proba[:, 1].any()


@pytest.mark.parametrize("name", ["linear", "gbm", "erm"])
def test_one_class_cannot_be_fitted(name):
    with pytest.raises(ModelError, match="only the class 'b'"):
        find_model(name, seed=0).fit(
            features_of(messy_frame(30)), Target(np.ones(30, int), ("a", "b"))
        )


def test_a_category_keeps_its_commonest_levels():
    names = [f"rare{i}" for i in range(MOST_LEVELS + 20)] + ["zz"] * 5
    features = features_of(messy_frame(len(names))[["kind"]].assign(kind=names))

    matrix = Preprocessor.fit(features).transform(features)

    assert matrix.shape[1] == MOST_LEVELS
    assert matrix[-5:].sum() == 5
    assert "'kind'" in level_notes(features)[0]


def test_refitting_linear_imports_neither_scikit_learn_nor_pandas(sample_data):
    script = (
        "import sys, shiftaudit;"
        "shiftaudit.logo(sys.argv[1], target='device', model='linear', write_rows='rows.csv');"
        "print({'sklearn', 'pandas', 'scipy.stats'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, sample_data / "preds.parquet"]

    assert subprocess.check_output(command, text=True).strip() == "set()"


def test_shared_folds_equal_scikit_learn_with_many_uneven_classes():
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, 41)
    y = np.r_[np.arange(120) // 3, rng.choice(40, 480, p=shares / shares.sum())]
    x = rng.normal(size=(600, 20)) + rng.normal(size=(40, 20))[y]
    frame, folds = pd.DataFrame(np.exp(x / 2)).add_prefix("x"), np.arange(600) % 3
    target = Target(y, tuple(map(str, range(40))))

    found = out_of_fold(Linear(), features_of(frame), target, folds, Workers(1))

    exact = LogisticRegression(solver="newton-cholesky", tol=1e-10)
    expected = make_pipeline(StandardScaler(), exact).fit(frame[folds > 0], y[folds > 0])
    assert found.proba[::3] == pytest.approx(expected.predict_proba(frame[::3]), abs=2e-5)


def test_many_classes_in_single_precision_are_close_to_scikit_learn():
    rng = np.random.default_rng(0)
    y, weights, folds = np.arange(1200) % 40, rng.exponential(size=1200), rng.integers(3, size=1200)
    frame = pd.DataFrame(rng.normal(size=(40, 60))[y] / 3 + rng.normal(size=(1200, 60))).rename(
        columns=str
    )
    target = Target(y, tuple(map(str, range(40))), weights)

    found = out_of_fold(Linear(), features_of(frame), target, folds, Workers(1)).proba

    expected = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-10, max_iter=5000))
    held = folds == 0
    expected.fit(frame[~held], y[~held], logisticregression__sample_weight=weights[~held])
    assert found[held] == pytest.approx(expected.predict_proba(frame[held]), abs=2e-5)
