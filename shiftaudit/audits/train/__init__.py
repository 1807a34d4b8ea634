"""Can the gap be trained away?"""

from functools import partial
from math import inf
from pathlib import Path

from shiftaudit.audits.ignoring import exclusions_for
from shiftaudit.audits.train.cautions import cautions
from shiftaudit.audits.train.dataset import read_dataset
from shiftaudit.audits.train.describing import describe, with_gaps_closed
from shiftaudit.audits.train.planning import choose_recipes, plan_searches
from shiftaudit.audits.train.products import prediction_rows, trained_model
from shiftaudit.audits.train.searching import search_all
from shiftaudit.metrics.notes import grouped_notes
from shiftaudit.models.robust.search import best_run
from shiftaudit.models.saved import save_model
from shiftaudit.models.scoring import Vetting
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.record import Findings
from shiftaudit.results.scores import Scale
from shiftaudit.results.train import TrainedMethod, Training
from shiftaudit.runtime.errors import InputError


def run(options: TrainOptions, vet_gates: Vetting) -> Findings[Training]:
    if options.save_model and Path(options.save_model).suffix.lower() != ".skops":
        raise InputError(f"--save-model takes a name ending in .skops, not {options.save_model!r}.")
    options.refuse(["missing_pred", "classes"], "is for predictions that are already in a table.")
    data = read_dataset(options)
    primary = data.plan.metrics[0]
    vet_gates(primary.name, primary.scale, data.inferred)
    exclusions = exclusions_for(data.test.groupings, options)
    recipes, left_out = choose_recipes(options, data)
    outcomes = search_all(
        plan_searches(options, data, recipes, exclusions),
        repeats=options.repeats,
        seed=options.seed,
        workers=options.workers,
    )
    searched = list(zip(recipes, outcomes, strict=True))
    best = {recipe.name: run for recipe, outcome in searched if (run := best_run(outcome.runs))}
    if not best:
        raise InputError("Every run diverged. Try a lower rate, as in --grid learning_rate=0.001.")
    methods = [describe(recipe, outcome, data, options, exclusions) for recipe, outcome in searched]
    by_validation = partial(_validation_badness, primary.scale)
    result = Training(
        methods=with_gaps_closed(methods),
        chosen=min((method for method in methods if method.test), key=by_validation).method,
        rows={
            "train": len(data.training.rows),
            "validation": len(data.validation.rows),
            "test": len(data.test.rows),
        },
        repeats=options.repeats,
    )
    notes = [*left_out, *cautions(result, data, options, exclusions), *data.notes]
    if options.save_model:
        save_model(trained_model(result.chosen, best[result.chosen], data), options.save_model)
        notes.append(f"The {result.chosen} model is saved in {options.save_model}.")
    return Findings(
        result=result,
        inputs=data.inputs,
        inferred={
            **data.inferred,
            "method": [recipe.name for recipe in recipes],
            "model": ", ".join(dict.fromkeys(recipe.model for recipe in recipes)),
        },
        notes=[*notes, *grouped_notes(result.chosen_test, options)],
        rows=partial(prediction_rows, result.chosen, best, data),
    )


def _validation_badness(scale: Scale, method: TrainedMethod) -> float:
    value = None if method.validation is None else method.validation.value
    return inf if value is None else scale.badness(value)
