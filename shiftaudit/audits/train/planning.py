"""From the options to one search for each method. What cannot be trained is refused here."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shiftaudit.audits.train.dataset import Dataset, Part
from shiftaudit.audits.train.scoring import WorstGroup
from shiftaudit.models.estimators import Trees
from shiftaudit.models.robust.losses import cross_entropy, squared_error
from shiftaudit.models.robust.problem import HIDDEN, Problem, Validation
from shiftaudit.models.robust.recipes import METHOD_NAMES, Recipe, require_recipe
from shiftaudit.models.robust.search import Search, check_setting, usual_grid
from shiftaudit.models.robust.trainer import Grid
from shiftaudit.models.scoring import target_of
from shiftaudit.options.kinds import split_pair
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.runtime.arrays import Bools
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion

USUAL_METHODS = ("erm", "reweight", "group-dro", "jtt")


def choose_recipes(options: TrainOptions, data: Dataset) -> tuple[list[Recipe], list[str]]:
    """The recipes, and a note for each that only a default brought in and that cannot run."""
    named = [name.strip() for text in options.method for name in text.split(",")]
    offered = [n for name in named for n in (METHOD_NAMES if name == "all" else [name])]
    recipes, notes = {}, []
    for name in offered or USUAL_METHODS:
        recipe = require_recipe(name, options.model)
        obstacle = _obstacle(recipe, data)
        if obstacle is None:
            recipes[recipe.name] = recipe
        elif name in named:
            raise InputError(obstacle)
        else:
            notes.append(f"Left out: {obstacle}")
    _refuse_idle_options(options, list(recipes.values()))
    return list(recipes.values()), notes


def plan_searches(
    options: TrainOptions, data: Dataset, recipes: Sequence[Recipe], exclusions: Exclusions
) -> list[Search]:
    classes, training = len(data.plan.task.classes), data.training.rows
    judge = WorstGroup.on(data.validation, data.plan.metrics[0], exclusions)
    problem = Problem(
        training=training,
        validation=Validation(data.validation.rows, judge),
        loss=cross_entropy(classes) if classes else squared_error(training.y),
        hidden=options.hidden or HIDDEN,
        epochs=options.epochs,
        batch_size=options.minibatch,
    )
    given = _read_grid(options.grid, recipes)
    return [Search(recipe, problem, given, _wrapped(recipe, data)) for recipe in recipes]


def without_groups(part: Part, label: str) -> Bools:
    """The rows in which every group column but the label is empty."""
    filled = [
        np.array([values[place] is not None for values in grouping.values])[grouping.codes]
        for grouping in part.groupings
        for place, column in enumerate(grouping.columns)
        if column != label
    ]
    return ~np.logical_or.reduce(filled) if filled else np.zeros(len(part.rows), bool)


def _obstacle(recipe: Recipe, data: Dataset) -> str | None:
    if recipe.wraps not in (None, "gbm"):
        return f"In {recipe.name}, the model must be mlp, linear or gbm, not {recipe.wraps!r}."
    if obstacle := recipe.obstacle(regression=not data.plan.task.classes):
        return obstacle
    if recipe.needs_groups and without_groups(data.training, data.label).all():
        return (
            f"{recipe.name} needs the groups of the training rows, and those cells are empty. "
            "jtt, dfr, cvar and lff do without."
        )
    if recipe.method.needs == "domains" and np.ptp(data.training.rows.domains) == 0:
        return f"{recipe.name} needs two or more domains: values of --by, apart from the label."
    return None


def _refuse_idle_options(options: TrainOptions, recipes: Sequence[Recipe]) -> None:
    if all(recipe.model != "mlp" for recipe in recipes):
        options.refuse(["hidden"], "does not apply, as no method trains an mlp. Leave it out.")
    if all(recipe.wraps for recipe in recipes):
        options.refuse(["epochs", "minibatch", "flatness"], "does not apply to gbm. Leave it out.")


def _read_grid(texts: Sequence[str], recipes: Sequence[Recipe]) -> Grid:
    known = list(dict.fromkeys(name for recipe in recipes for name in usual_grid(recipe)))
    grid: dict[str, list[float]] = {}
    for text in texts:
        typed, values = split_pair(text, "--grid", "l2=0.01,0.1")
        name = typed.lower().replace("-", "_")
        if name not in known:
            raise InputError(
                f"--grid: these methods have no setting {typed!r}.{suggestion(name, known)} "
                f"They have {listing(known, limit=20) or 'none'}."
            )
        try:
            numbers = [float(value) for value in values.split(",")]
        except ValueError:
            raise InputError(
                f"--grid {name} takes numbers joined by commas, not {values!r}."
            ) from None
        for number in numbers:
            check_setting(name, number)
        grid[name] = list(dict.fromkeys([*grid.get(name, []), *numbers]))
    return grid


def _wrapped(recipe: Recipe, data: Dataset) -> Any:
    if recipe.wraps is None:
        return None
    estimator = Trees(recipe.wraps, seed=0).estimator(target_of(data.training.labelled))
    # Left open, the seed is each run's own.
    return estimator.set_params(random_state=None)
