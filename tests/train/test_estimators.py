import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from shiftaudit.models.robust.estimators import RobustClassifier, RobustRegressor
from shiftaudit.models.robust.recipes import METHOD_NAMES
from shiftaudit.runtime.errors import InputError

QUICK = {"hidden": 8, "epochs": 12, "learning_rate": 0.03, "l2": 1e-3}


def shortcut(rows, agreeing, seed):
    """The second feature is a clean copy of an attribute that mostly agrees with the label."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=rows)
    attribute = np.where(rng.random(rows) < agreeing, y, 1 - y)
    x = np.c_[2 * y - 1 + rng.normal(size=rows), 2 * attribute - 1 + rng.normal(size=rows) / 10]
    return x, y, 2 * y + attribute


def worst_group(model):
    x, y, groups = shortcut(4000, 0.5, seed=1)
    return min(model.score(x[groups == group], y[groups == group]) for group in range(4))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [RobustClassifier, RobustRegressor])
def test_scikit_learns_own_checks(kind):
    repeated_rows = {"check_sample_weight_equivalence_on_dense_data": "batches are random"}
    check_estimator(kind(**QUICK), expected_failed_checks=repeated_rows)


@pytest.mark.parametrize("method", [*METHOD_NAMES, "coral+swad", "group-dro+swa", "jtt+swad"])
def test_every_method_learns_three_named_classes(method):
    rng = np.random.default_rng(0)
    codes = np.arange(300) % 3
    x, y = 3.5 * np.eye(3)[codes] + rng.normal(size=(300, 3)), np.array(["a", "b", "c"])[codes]
    model = RobustClassifier(method, **QUICK).fit(x, y, groups=rng.choice(["p", "q"], 300))
    assert model.score(x, y) > 0.9
    np.testing.assert_allclose(model.predict_proba(x).sum(axis=1), 1)


@pytest.mark.parametrize("method", sorted(set(METHOD_NAMES) - {"jtt", "lff"}))
def test_every_regression_method_learns_a_line_far_from_zero(method):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2))
    y = 1e9 + 300 * x[:, 0] + rng.normal(0, 30, 400)
    assert RobustRegressor(method, **QUICK).fit(x, y, groups=np.arange(400) % 2).score(x, y) > 0.9


def test_a_linear_fit_reaches_logistic_regressions_optimum():
    x, y, _ = shortcut(500, 0.7, seed=0)
    weights = np.random.default_rng(0).uniform(0.2, 1.8, 500)
    ours = RobustClassifier("swa", hidden=0, epochs=150, learning_rate=0.01, l2=0.05)
    theirs = LogisticRegression(C=1 / (0.05 * weights.sum()))
    found, expected = (m.fit(x, y, sample_weight=weights).predict_proba(x) for m in (ours, theirs))
    np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize("method", ["reweight", "group-dro", "dfr"])
def test_group_methods_undo_a_shortcut(method):
    x, y, groups = shortcut(8000, 0.93, seed=0)
    plain = RobustClassifier(**QUICK).fit(x, y)
    robust = RobustClassifier(method, **QUICK).fit(x, y, groups=groups)
    assert worst_group(plain) < 0.5 < 0.72 < worst_group(robust)


@pytest.mark.parametrize("method", ["reweight", "jtt"])
def test_wrapping_gradient_boosting(method):
    x, y, groups = shortcut(3000, 0.93, seed=0)
    gbm = HistGradientBoostingClassifier(max_iter=20, max_depth=2, learning_rate=0.3)
    settings = {"first_epochs": 1} if method == "jtt" else {}
    robust = RobustClassifier(method, estimator=gbm, **settings).fit(x, y, groups=groups)
    assert worst_group(robust) > worst_group(gbm.fit(x, y)) + 0.1


def test_wrapped_reweighting_is_the_estimator_with_balanced_weights():
    x, _, groups = shortcut(200, 0.9, seed=0)
    y = x[:, 0] * groups
    ours = RobustRegressor("reweight", estimator=LinearRegression()).fit(x, y, groups=groups)
    theirs = LinearRegression().fit(x, y, sample_weight=1 / np.bincount(groups)[groups])
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x))


def test_grid_search_over_a_pipeline_passes_groups_on():
    x, y, groups = shortcut(300, 0.7, seed=0)
    pipeline = make_pipeline(StandardScaler(), RobustClassifier("group-dro", adjustment=0, **QUICK))
    search = GridSearchCV(pipeline, {"robustclassifier__eta": [0.01, 0.1]}, cv=2)
    search.fit(x, y, robustclassifier__groups=groups)
    assert search.best_estimator_[-1].settings_["eta"] in search.best_params_.values()
    assert search.best_score_ > 0.75


def test_jtt_says_when_the_first_model_makes_no_error():
    x, y, _ = shortcut(100, 0.9, seed=0)
    with pytest.warns(UserWarning, match="no errors"):
        RobustClassifier("jtt", estimator=DecisionTreeClassifier()).fit(x, y)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (RobustClassifier("group-dro"), "needs each row's group"),
        (RobustRegressor("jtt"), "only for classes"),
        (RobustClassifier("coral", hidden=0), "hidden layer"),
        (RobustClassifier("cvar", estimator=LogisticRegression()), "cannot train"),
        (RobustClassifier("jtt", estimator=KNeighborsClassifier()), "no sample_weight"),
        (RobustClassifier("cvar", worst_share=2), "at most 1"),
        (RobustClassifier("cvar", rho=0.1), "no setting 'rho'"),
        (RobustClassifier(learning_rate=1e9, l2=0), "diverged"),
    ],
)
def test_refusals(model, message):
    x, y, _ = shortcut(100, 0.9, seed=0)
    with pytest.raises(InputError, match=message):
        model.fit(x, y)
