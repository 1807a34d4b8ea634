import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import Lasso

from shiftaudit.models.robust.adam import Adam
from shiftaudit.models.robust.averaging import BestCheckpoint, Swa, Swad, swad_window
from shiftaudit.models.robust.flatness import RADII, loss_rises
from shiftaudit.models.robust.judging import WorstError
from shiftaudit.models.robust.lasso import fit_sparse_head
from shiftaudit.models.robust.losses import Logistic, Squared
from shiftaudit.models.robust.methods.cvar import cvar_weights
from shiftaudit.models.robust.methods.jtt import jtt_weights
from shiftaudit.models.robust.methods.reweight import Reweight
from shiftaudit.models.robust.network import Network, Shape
from shiftaudit.models.robust.problem import Validation
from shiftaudit.models.robust.recipes import METHOD_NAMES, parse_recipe, require_recipe
from shiftaudit.models.robust.search import Search
from shiftaudit.models.robust.trainer import Method, descend
from shiftaudit.runtime.errors import InputError


@pytest.mark.parametrize("alpha", [0.01, 0.1, 0.2, 0.37, 0.5, 1])
def test_cvar_weights_solve_the_linear_program(alpha):
    losses = np.random.default_rng(0).exponential(size=23)
    best = linprog(-losses, A_eq=np.ones((1, 23)), b_eq=[1], bounds=(0, 1 / (alpha * 23)))
    np.testing.assert_allclose(cvar_weights(losses[None], alpha)[0], best.x, atol=1e-9)


@pytest.mark.parametrize(
    ("losses", "first", "last"),
    [
        ([2, 1, 0.7, 0.6, 0.55, 0.5, 0.52, 0.58, 0.6, 0.66, 0.68, 0.72, *[0.8] * 6], 5, 10),
        ([3, 2, 1], 2, 2),
        ([1, 1, 1, 1], 0, 3),
        ([1, 1, 1, 9, 9, 1, 1], 0, 6),
        ([0.4], 0, 0),
    ],
)
def test_swad_window(losses, first, last):
    assert swad_window(losses) == range(first, last + 1)


@pytest.mark.parametrize("losses", [[], [1, float("nan")], [[1, 2]], [-1, -2]])
def test_swad_window_refuses_what_is_no_list_of_losses(losses):
    with pytest.raises(InputError, match="validation losses"):
        swad_window(losses)


def test_jtt_weights():
    labels, first = ["a", "b", "b", "b", "a"], ["a", "a", "b", "b", "a"]
    assert jtt_weights(labels, first, upweight=20).tolist() == [1, 20, 1, 1, 1]
    assert jtt_weights(labels, first).tolist() == [1, 4, 1, 1, 1]


@pytest.mark.parametrize(
    ("first", "message"),
    [
        ([0, 1], "no errors"),
        ([0.0, 0.7], "not scores"),
        (["no", "yes"], "spelled as the labels"),
        ([0], "shapes"),
    ],
)
def test_jtt_weights_refuse(first, message):
    with pytest.raises(InputError, match=message):
        jtt_weights([0, 1], first)


def test_adam_follows_the_textbook_and_spares_the_bias():
    rng = np.random.default_rng(0)
    expected = rng.normal(size=4)
    network = Network(Shape(3, 0, 1), Logistic(), expected.copy())
    adam, mean, square = Adam(network, np.array([0.05]), np.array([0.1])), 0, 0
    for step in range(1, 100):
        network.gradient.flat[:] = rng.normal(size=4)
        gradient = network.gradient.flat + 0.1 * expected * [1, 1, 1, 0]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.05 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
        adam.step()
    np.testing.assert_allclose(network.parameters.flat, expected)


def test_the_sparse_head_matches_scikit_learns_lasso():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 8))
    y = 3 + x[:, 0] - 2 * x[:, 1] + rng.normal(size=200)
    expected = Lasso(alpha=1 / (0.03 * 200)).fit(x, y)
    found = fit_sparse_head(x, y, Squared(0, 1), c=0.03)[:, 0]
    np.testing.assert_allclose(found, [*expected.coef_, expected.intercept_], atol=3e-3)
    assert np.count_nonzero(found[:-1]) == np.count_nonzero(expected.coef_) < 8


def test_an_epoch_visits_every_row_once(random_problem):
    problem = random_problem()
    batches = Method(problem, [{}], np.random.default_rng(0)).batches(np.ones((1, 48)))
    assert sorted(batches.ravel()) == list(range(48))


def test_reweighting_draws_groups_equally_and_never_a_row_without_weight(random_problem):
    problem = random_problem(rows=480)
    groups, weights = np.repeat([0, 1, 2], [400, 70, 10]), np.arange(480) % 2.0
    problem = replace(problem, training=replace(problem.training, groups=groups, weights=weights))
    method = Reweight(problem, [{}], np.random.default_rng(0))
    drawn = method.batches(Reweight.row_weights(problem)[None]).ravel()
    assert np.bincount(groups[drawn]).tolist() == [160, 160, 160]
    assert weights[drawn].all()


def trajectory(problem, keeper_class, *extra):
    """The keeper of a run of 40 epochs, 2 steps each, and the weights after every step."""
    seen = []

    class Recording(keeper_class):
        def after_step(self):
            super().after_step()
            seen.append(self.network.parameters.flat.copy())

    rng = np.random.default_rng(0)
    rows = replace(problem.training, x=problem.training.x.astype(np.float32))
    problem = replace(problem, training=rows)
    stack = Network.fresh(problem.shape, problem.loss, 1, rng)
    keeper = Recording(*stack.unstacked(), 40, *extra)
    method = Method(problem, [{"learning_rate": 0.2, "l2": 0}], rng)
    assert descend(method, rows.weights[None], stack, [keeper]) == [False]
    return keeper, np.array(seen)


def test_swa_averages_the_second_halfs_checkpoints(random_problem):
    keeper, seen = trajectory(random_problem(), Swa)
    np.testing.assert_allclose(
        keeper.kept()[0].parameters.flat, seen[41::2].mean(axis=0), atol=1e-5
    )


def test_swad_averages_every_step_in_its_window_and_stops_after_it(random_problem):
    problem = random_problem(hidden=20)
    rows = replace(problem.training, y=1 - problem.training.y)
    keeper, seen = trajectory(problem, Swad, Validation(rows, WorstError(rows)))
    window = swad_window(keeper.losses)
    expected = seen[2 * window.start : 2 * window.stop].mean(axis=0)
    np.testing.assert_allclose(keeper.kept()[0].parameters.flat, expected, atol=1e-5)
    assert len(seen) < 80


def test_the_kept_checkpoint_is_the_best_on_validation(random_problem):
    problem = random_problem()
    rows = problem.training.take(np.arange(20))
    keeper, seen = trajectory(problem, BestCheckpoint, Validation(rows, WorstError(rows)))

    def worst(parameters):
        right = keeper.network.at(parameters).predict(rows.x).argmax(axis=1) == rows.y
        return min(right[rows.groups == group].mean() for group in range(3))

    assert worst(keeper.kept()[0].parameters.flat) == max(map(worst, seen[1::2]))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", METHOD_NAMES)
def test_a_run_in_a_stack_equals_the_run_alone_though_others_diverge(random_problem, name, classes):
    problem = random_problem(classes)
    rows = replace(problem.training, x=problem.training.x.astype(np.float32))
    validation = Validation(rows, WorstError(rows))
    problem = replace(problem, training=rows, validation=validation, epochs=3)
    given = {"learning_rate": [0.05, 1e30], "l2": [0, 0.1], "first_epochs": [1], "c": [0.1]}
    search = Search(require_recipe(name), problem, given)
    [stack] = search.stacks(search.families())

    together = {str(run.settings): run for run in search.train(stack, seed=0)}

    families = [[settings] for family in stack for settings in family]
    assert len(together) == len(families)
    for family in families:
        [alone] = search.train([family], seed=0)
        found = together[str(alone.settings)]
        assert (found.model is None) == (alone.model is None) == (family[0]["learning_rate"] > 1)
        if alone.model is not None:
            expected = alone.model.parameters.flat
            np.testing.assert_allclose(found.model.parameters.flat, expected, atol=1e-4)


def test_flatness_of_a_quadratic_loss_has_its_closed_form(random_problem):
    problem = random_problem(classes=0, hidden=0)
    network = Network(Shape(4, 0, 1), problem.loss, np.ones(5))
    rng = np.random.default_rng(0)
    rises = np.vstack([loss_rises(network, problem.training, rng) for _ in range(20)])
    trace = (problem.training.x**2).mean(axis=0).sum() + 1
    np.testing.assert_allclose(rises.mean(axis=0), np.square(RADII) * trace / 5 / 2, rtol=0.1)


def test_a_pickled_network_still_has_one_vector():
    network = Network.fresh(Shape(3, 2, 1), Logistic(), 1, np.random.default_rng(0))
    copy = pickle.loads(pickle.dumps(network))
    copy.parameters.flat[:] = 7
    assert (copy.parameters.head == 7).all()


def test_recipes():
    recipe = parse_recipe("CORAL+swad")
    assert (recipe.method.name, recipe.keep, recipe.wraps) == ("coral", "swad", None)
    assert parse_recipe("swa").method.name == "erm"
    assert parse_recipe("jtt+gbm").wraps == "gbm"
    assert parse_recipe("gbm") is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("jtt+cvar", "one method"),
        ("swa+swad", "at most one of"),
        ("coral+swat", "Did you mean"),
        ("groupdro", "Did you mean 'group-dro'"),
    ],
)
def test_bad_recipes(text, message):
    with pytest.raises(InputError, match=message):
        require_recipe(text)
