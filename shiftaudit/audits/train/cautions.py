"""Notes on what could make the comparison mislead."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shiftaudit.audits.train.dataset import Dataset, Part
from shiftaudit.audits.train.planning import without_groups
from shiftaudit.models.robust.methods.jtt import NO_ERRORS
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.scores import key_text
from shiftaudit.results.train import Training
from shiftaudit.runtime.phrases import counted, listing

#: With fewer rows, a group's accuracy is uncertain by more than most methods differ.
FEWEST_TO_CHOOSE_BY = 30


def cautions(
    result: Training, data: Dataset, options: TrainOptions, exclusions: Exclusions
) -> list[str]:
    return [
        *_about_methods(result, options),
        *_about_validation(data, exclusions),
        *_about_untested_groups(data, exclusions),
        *_about_empty_groups(data),
        *_about_the_split(data, options),
        *_about_the_gap(result),
    ]


def _about_methods(result: Training, options: TrainOptions) -> Iterator[str]:
    for method in result.methods:
        name = method.method
        if method.diverged:
            first = ", ".join(f"{key}={value:g}" for key, value in method.diverged[0].items())
            yield (
                f"{name}: {counted(len(method.diverged), 'run')} diverged and could not be chosen, "
                f"the first at {first}."
            )
        if method.error_set and not method.error_set.errors:
            yield f"{NO_ERRORS} As it is, {name} is plain training."
        if method.test and not method.validation and name != result.chosen:
            alone = f" To save it, run --method {name} alone." if options.save_model else ""
            yield f"{name} is fitted to the validation rows, so they cannot choose it.{alone}"


def _sizes(part: Part, exclusions: Exclusions) -> dict[str, int]:
    return {
        key_text(key): size
        for grouping in part.groupings
        for key, size in zip(grouping.keys, grouping.sizes.tolist(), strict=True)
        if size >= exclusions.min_size and not exclusions.ignores(key)
    }


def _about_validation(data: Dataset, exclusions: Exclusions) -> Iterator[str]:
    sizes = dict.fromkeys(_sizes(data.test, exclusions), 0) | _sizes(data.validation, exclusions)
    small = sorted((size, name) for name, size in sizes.items() if size < FEWEST_TO_CHOOSE_BY)
    if small:
        size, name = small[0]
        yield (
            f"Too small to choose by: {counted(len(small), 'validation group')} under "
            f"{FEWEST_TO_CHOOSE_BY} rows, down to {size} for {name}. The choice is partly luck, "
            "and the validation scores flatter it; the test scores do not. Give validation more "
            "rows, or use fewer groups."
        )


def _about_untested_groups(data: Dataset, exclusions: Exclusions) -> Iterator[str]:
    tested = _sizes(data.test, replace(exclusions, min_size=0))
    if untested := [name for name in _sizes(data.validation, exclusions) if name not in tested]:
        yield f"The test rows lack {listing(untested)}, so no score or gate here covers that."


def _about_empty_groups(data: Dataset) -> Iterator[str]:
    parts = {"training": data.training, "validation": data.validation, "test": data.test}
    empty = {name: without_groups(part, data.label) for name, part in parts.items()}
    if empty["training"].all():
        del empty["training"]
    if counts := [f"{rows.sum():,} {name}" for name, rows in empty.items() if rows.any()]:
        yield (
            f"Rows with no group ({', '.join(counts)}) count as the group (missing). If only "
            "some rows have groups, mark those as validation and test with --split."
        )


def _about_the_split(data: Dataset, options: TrainOptions) -> Iterator[str]:
    if not options.split and options.test is None and "split" in map(str.lower, data.table.names):
        yield "The rows were split at random. To follow the table's own split, add --split split."
    trained, tested = data.training.labelled.cluster, data.test.labelled.cluster
    if (
        trained is not None
        and tested is not None
        and (both := np.intersect1d(trained, tested)).size
    ):
        yield f"Training and test share {counted(both.size, 'cluster')}, which flatters the scores."
    grouped = {column for grouping in data.test.groupings for column in grouping.columns}
    if data.plan.task.classes and data.label not in grouped:
        yield (
            "A shortcut shows only in groups that cross a condition with the label, as in "
            f"--by {','.join([*data.test.groupings[0].columns, data.label])}."
        )


def _about_the_gap(result: Training) -> Iterator[str]:
    compared = result.test_of("erm") and result.test_of("group-dro")
    if compared and all(method.gap_closed is None for method in result.methods):
        yield "group-dro does not beat erm here by more than noise, so there is no gap to close."
