"""Each method's gradient against finite differences of its objective, written out plainly."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import log_softmax

from shiftaudit.models.robust.methods.coral import Coral
from shiftaudit.models.robust.methods.cvar import Cvar
from shiftaudit.models.robust.methods.group_dro import GroupDro
from shiftaudit.models.robust.methods.lff import BiasedTwin, Lff
from shiftaudit.models.robust.methods.sam import Sam
from shiftaudit.models.robust.network import Network, Shape
from shiftaudit.models.robust.trainer import Method

every_task = pytest.mark.parametrize("classes", [2, 3, 0])
every_shape = pytest.mark.parametrize("hidden", [0, 5])


class Step:
    """One batch of a method, at random weights."""

    def __init__(self, method, problem, **settings):
        rng = np.random.default_rng(1)
        shape = Shape(4, problem.hidden, problem.loss.width)
        self.rows = problem.training
        self.start = rng.normal(size=shape.size) / 2
        self.stack = Network(shape, problem.loss, self.start[None].copy())
        [self.network] = self.stack.unstacked()
        self.method = method(problem, [settings], rng)
        [self.batch] = self.method.batches(self.rows.weights[None])[0]
        self.x, self.y = self.rows.x[self.batch], self.rows.y[self.batch]

    def gradient(self):
        self.method.fill_gradient(self.stack, self.batch[None])
        return self.stack.gradient.flat[0]

    def hidden(self, parameters):
        layers = self.network.at(parameters).parameters
        return np.maximum(self.x @ layers.body + layers.body_bias, 0)

    def losses(self, parameters):
        layers = self.network.at(parameters).parameters
        inputs = self.hidden(parameters) if self.network.shape.hidden else self.x
        outputs = inputs @ layers.head + layers.head_bias
        if self.y.dtype.kind == "f":
            return (outputs[:, 0] - (self.y - self.rows.y.mean()) / self.rows.y.std()) ** 2 / 2
        if outputs.shape[1] == 1:
            outputs = np.c_[np.zeros(len(outputs)), outputs]
        return -log_softmax(outputs, axis=1)[np.arange(len(self.y)), self.y]

    def mean_loss(self, parameters):
        return self.losses(parameters).mean()


def differences(objective, at):
    steps = 1e-6 * np.eye(len(at))
    return np.array([(objective(at + step) - objective(at - step)) / 2e-6 for step in steps])


def assert_descends(step, objective, at=None):
    expected = differences(objective, step.start if at is None else at)
    np.testing.assert_allclose(step.gradient(), expected, rtol=1e-5, atol=1e-7)


@every_task
@every_shape
def test_erm(random_problem, classes, hidden):
    step = Step(Method, random_problem(classes, hidden))
    assert_descends(step, step.mean_loss)
    outputs = step.network.outputs(step.x)
    np.testing.assert_allclose(step.network.loss.values(outputs, step.y), step.losses(step.start))


@every_task
@every_shape
def test_cvar(random_problem, classes, hidden):
    step = Step(Cvar, random_problem(classes, hidden), worst_share=0.25)
    assert_descends(step, lambda at: np.sort(step.losses(at))[-6:].mean())


@every_task
@every_shape
def test_group_dro_over_two_steps(random_problem, classes, hidden):
    step = Step(GroupDro, random_problem(classes, hidden), eta=0.3, adjustment=2)
    groups = step.rows.groups[step.batch]

    def group_losses(at):
        return np.array([step.losses(at)[groups == group].mean() for group in range(3)])

    q = np.ones(3)
    for _ in range(2):
        q *= np.exp(0.3 * (group_losses(step.start) + 2 / np.sqrt(np.bincount(step.rows.groups))))
        q /= q.sum()
        assert_descends(step, lambda at, q=q: q @ group_losses(at))


@every_task
@every_shape
def test_sam_takes_the_gradient_uphill_and_steps_back(random_problem, classes, hidden):
    step = Step(Sam, random_problem(classes, hidden), rho=0.2)
    uphill = differences(step.mean_loss, step.start)
    assert_descends(step, step.mean_loss, at=step.start + 0.2 * uphill / np.linalg.norm(uphill))
    np.testing.assert_array_equal(step.network.parameters.flat, step.start)


@every_task
@pytest.mark.parametrize("domains", [2, 3, 12])
def test_coral(random_problem, classes, domains):
    step = Step(Coral, random_problem(classes, groups=domains), gamma=3)
    domain = step.rows.domains[step.batch]

    def objective(at):
        blocks = [step.hidden(at)[domain == each] for each in set(domain)]
        gaps = [
            np.mean((a.mean(axis=0) - b.mean(axis=0)) ** 2)
            + np.mean((np.cov(a.T) - np.cov(b.T)) ** 2)
            for a, b in combinations(blocks, 2)
        ]
        return step.mean_loss(at) + 3 * np.mean(gaps)

    assert len(set(domain)) == min(domains, 3)
    assert_descends(step, objective)


@pytest.mark.parametrize("classes", [2, 3])
def test_lff_twin_minimises_the_generalised_cross_entropy(random_problem, classes):
    step = Step(BiasedTwin, random_problem(classes))
    assert_descends(step, lambda at: np.mean((1 - np.exp(-step.losses(at)) ** 0.7) / 0.7))


def test_lff_weighs_rows_by_relative_difficulty(random_problem):
    step = Step(Lff, random_problem(3), learning_rate=0, l2=0)
    step.method.twin_adam = step.method.optimiser(step.stack.at(step.start[None, ::-1]))

    def relative(losses):
        return losses / np.array([losses[step.y == label].max() for label in step.y])

    biased, kept = relative(step.losses(step.start[::-1])), relative(step.losses(step.start))
    assert_descends(step, lambda at: np.mean(biased / (biased + kept) * step.losses(at)))
