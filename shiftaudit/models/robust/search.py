"""A method's grid of settings, and the choice among its runs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

from shiftaudit.models.robust.methods import METHODS
from shiftaudit.models.robust.problem import Problem, Run, Settings, SettingsFamily
from shiftaudit.models.robust.recipes import Recipe
from shiftaudit.models.robust.trainer import Grid, Learner, NetworkLearner
from shiftaudit.models.robust.wrapping import WrappingLearner
from shiftaudit.runtime.errors import InputError

SETTINGS = (*NetworkLearner.grid, *(name for method in METHODS.values() for name in method.grid))
#: Settings at which 0 switches something off, and would not stop training.
MAY_BE_ZERO = ("l2", "eta", "adjustment", "upweight", "rho", "gamma")
#: Once a step works on this many numbers, a larger stack saves little and costs parallel jobs.
STACK_NUMBERS = 220_000


@dataclass(frozen=True, slots=True)
class Search:
    """One recipe on one problem."""

    recipe: Recipe
    problem: Problem
    #: Values to try in place of the usual ones. Other methods' settings are passed over.
    given: Grid
    #: The unfitted estimator that the recipe wraps.
    wrapped: Any = None

    @property
    def grid(self) -> Grid:
        usual = usual_grid(self.recipe)
        return {name: self.given.get(name, values) for name, values in usual.items()}

    @property
    def needs_validation(self) -> bool:
        recipe = self.recipe
        watches = not recipe.wraps and recipe.keep in ("best", "swad")
        chooses = any(len(values) > 1 for values in self.grid.values())
        return watches or chooses or recipe.method.fits_on_validation

    def families(self, grid: Grid | None = None) -> list[list[Settings]]:
        """Every point of the grid, in lists that share a first stage of training."""
        grid = self.grid if grid is None else grid
        families: dict[tuple[float, ...], list[Settings]] = {}
        late = self.recipe.method.late_settings
        for values in product(*grid.values()):
            settings = dict(zip(grid, values, strict=True))
            early = tuple(value for name, value in settings.items() if name not in late)
            families.setdefault(early, []).append(settings)
        return list(families.values())

    def stacks(
        self, families: Sequence[SettingsFamily], fewest: int = 1
    ) -> list[Sequence[SettingsFamily]]:
        """The families in order, cut evenly into those that are trained side by side."""
        if self.recipe.wraps or not families:
            return [[family] for family in families]
        problem = self._network_problem
        shape = problem.shape
        numbers = shape.size + problem.batch_rows * (shape.inputs + shape.hidden + shape.outputs)
        room = max(1, STACK_NUMBERS // (numbers * len(families[0])))
        count = min(len(families), max(fewest, math.ceil(len(families) / room)))
        edges = (len(families) * place // count for place in range(count + 1))
        return [families[start:end] for start, end in pairwise(edges)]

    def train(self, stack: Sequence[SettingsFamily], seed: int) -> list[Run]:
        return list(self.recipe.method.runs(self._learner(seed), stack))

    def in_two_passes(self, seed: int) -> Run | None:
        """The best run of a short search: the optimiser's settings first, then the method's."""
        grid, own = self.grid, self.recipe.method.grid
        first = {name: values[:1] if name in own else values for name, values in grid.items()}
        best = self._best_in(self.families(first), seed)
        if best is None:
            return None
        second = {name: grid[name] if name in own else [best.settings[name]] for name in grid}
        untried = [family for family in self.families(second) if family != [best.settings]]
        return best_run([best, self._best_in(untried, seed)])

    def _best_in(self, families: Sequence[SettingsFamily], seed: int) -> Run | None:
        return best_run(run for stack in self.stacks(families) for run in self.train(stack, seed))

    @property
    def _network_problem(self) -> Problem:
        return replace(self.problem, hidden=0) if self.recipe.model == "linear" else self.problem

    def _learner(self, seed: int) -> Learner:
        if self.recipe.wraps:
            return WrappingLearner(self.problem, seed, self.wrapped)
        return NetworkLearner(self._network_problem, seed, self.recipe.keep)


def usual_grid(recipe: Recipe) -> Grid:
    return {**({} if recipe.wraps else NetworkLearner.grid), **recipe.method.grid}


def best_run(runs: Iterable[Run | None]) -> Run | None:
    """The first of the runs that do best on validation. One that diverged is never chosen."""
    sound = (run for run in runs if run and run.model is not None)
    return min(sound, key=lambda run: run.badness, default=None)


def check_setting(name: str, value: float) -> None:
    wanted = None
    if name == "worst_share" and not 0 < value <= 1:
        wanted = "a share above 0 and at most 1"
    elif name == "first_epochs" and (value < 1 or value % 1):
        wanted = "a whole number of at least 1"
    elif not math.isfinite(value) or value < 0 or (value == 0 and name not in MAY_BE_ZERO):
        wanted = "a number of at least 0" if name in MAY_BE_ZERO else "a number above 0"
    if wanted:
        raise InputError(f"The setting {name} takes {wanted}, not {value:g}.")
