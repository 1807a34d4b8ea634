"""What is reported of each method, once its settings are chosen."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from shiftaudit.audits.train.dataset import Dataset, Part
from shiftaudit.audits.train.scoring import answered, calibration, over_seeds
from shiftaudit.audits.train.searching import Outcome
from shiftaudit.metrics.measured import plain
from shiftaudit.models.robust.flatness import RADII, loss_rises
from shiftaudit.models.robust.network import Network
from shiftaudit.models.robust.problem import Run
from shiftaudit.models.robust.recipes import Recipe
from shiftaudit.models.robust.search import best_run
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.train import ErrorGroup, ErrorSet, FlatnessPoint, Settings, TrainedMethod
from shiftaudit.runtime.arrays import Bools
from shiftaudit.runtime.seeds import generator
from shiftaudit.stats.intervals import TAIL, t_bounds
from shiftaudit.tables.predictions import Predictions


def describe(
    recipe: Recipe, outcome: Outcome, data: Dataset, options: TrainOptions, exclusions: Exclusions
) -> TrainedMethod:
    method = TrainedMethod(
        method=recipe.name,
        settings={},
        test=None,
        needs_groups_in=["training", "validation"] if recipe.needs_groups else ["validation"],
        tried=outcome.tried,
        diverged=outcome.diverged,
    )
    best, metrics = best_run(outcome.runs), data.plan.metrics
    if best is None:
        return method
    tests = [answers_of(run, data.test) for run in outcome.runs]
    validations = [answers_of(run, data.validation) for run in outcome.runs]
    validation = over_seeds(validations, data.validation.groupings, metrics[:1], exclusions)
    by_seed = [over_seeds([test], data.test.groupings, metrics[:1], exclusions) for test in tests]
    return replace(
        method,
        settings=settings_of(best),
        test=over_seeds(tests, data.test.groupings, metrics, exclusions),
        validation=None
        if recipe.method.fits_on_validation
        else validation.worst[validation.primary],
        worst_by_seed=[each.worst[each.primary].value for each in by_seed],
        calibration=calibration(tests),
        error_set=None if best.errors is None else _error_set(best.errors, data.training),
        flatness=_flatness(outcome.runs, data, options.seed) if options.flatness else [],
    )


def answers_of(run: Run, part: Part) -> Predictions:
    assert run.model is not None
    return answered(part.labelled, run.model.predict(part.rows.x))


def settings_of(run: Run) -> Settings:
    settings = run.settings | {name: round(value, 1) for name, value in run.found.items()}
    return {name: int(value) if value % 1 == 0 else value for name, value in settings.items()}


def with_gaps_closed(methods: Sequence[TrainedMethod]) -> list[TrainedMethod]:
    """Only if Group DRO's worst group is beyond ERM's interval: shares of noise mean nothing."""
    tests = {method.method: method.test for method in methods if method.test}
    worst = {name: test.worst[test.primary] for name, test in tests.items()}
    if not {"erm", "group-dro"} <= worst.keys():
        return list(methods)
    scale, erm = tests["erm"].scale, worst["erm"]
    badness = {
        name: scale.badness(own.value) for name, own in worst.items() if own.value is not None
    }
    start, end = badness.get("erm"), badness.get("group-dro")
    if start is None or end is None or erm.low is None or erm.high is None:
        return list(methods)
    if end >= start or erm.low <= (worst["group-dro"].value or 0) <= erm.high:
        return list(methods)
    closed = {name: (start - value) / (start - end) for name, value in badness.items()}
    return [replace(method, gap_closed=closed.get(method.method)) for method in methods]


def _error_set(errors: Bools, training: Part) -> ErrorSet:
    groups = [
        ErrorGroup(key=key, n=size, errors=wrong)
        for grouping in training.groupings
        for key, size, wrong in zip(
            grouping.keys,
            grouping.sizes.tolist(),
            grouping.take(errors).sizes.tolist(),
            strict=True,
        )
    ]
    groups.sort(key=lambda group: -group.errors)
    return ErrorSet(n=len(errors), errors=int(errors.sum()), groups=groups)


def _flatness(runs: Sequence[Run], data: Dataset, seed: int) -> list[FlatnessPoint]:
    """Every network is moved in the same directions, so that the curves compare."""
    networks = [run.model for run in runs if isinstance(run.model, Network)]
    if not networks:
        return []
    each = [loss_rises(net, data.training.rows, generator(seed, "flatness")) for net in networks]
    rises = np.mean(each, axis=0)
    mean, se = rises.mean(axis=0), rises.std(axis=0, ddof=1) / np.sqrt(len(rises))
    bounds = t_bounds(mean, se, np.full(len(RADII), len(rises) - 1.0), TAIL)
    return [
        FlatnessPoint(radius=radius, rise=rise, low=low, high=high)
        for radius, rise, low, high in zip(RADII, *map(plain, (mean, *bounds)), strict=True)
    ]
