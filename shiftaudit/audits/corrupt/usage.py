"""Refuses the options that a run would have to ignore."""

from collections.abc import Sequence

from shiftaudit.audits.corrupt.corruptions.base import Corruption
from shiftaudit.models.base import Model
from shiftaudit.options.corrupt import DAMAGE, CorruptOptions
from shiftaudit.options.modelling import MODEL
from shiftaudit.runtime.errors import InputError

GATE_OPTIONS = ("fail_under", "fail_over", "baseline")


def check_common(options: CorruptOptions) -> None:
    if not options.by:
        for_groups = ("min_size", "ignore_group", "skip_undefined", "max_group_drop")
        options.refuse(for_groups, "needs groups. Add --by.")
    if all(getattr(options, name) is None for name in GATE_OPTIONS):
        options.refuse(
            ["up_to"], "says how far a gate reads. Add --fail-under, --fail-over or --baseline."
        )


def check_recorded(options: CorruptOptions) -> None:
    names = [name for name, option in options.declared().items() if option.panel in (DAMAGE, MODEL)]
    options.refuse(
        [name for name in [*names, "scheduler"] if name not in ("corruption", "tolerance")],
        "is for damaging features and calling a model, and with --corruption-column or "
        "--strength-column the table's own predictions are scored. Leave out one or the other.",
    )


def check_model(options: CorruptOptions, model: Model) -> None:
    options.refuse(
        ("lower", "upper", "value", "direction", "repeat_column", "missing_pred"),
        "is for predictions that are already in the table. "
        "To draw curves from those, add --corruption-column and --strength-column.",
    )
    if model.ready or options.fit_on:
        options.refuse(["test_share"], "holds rows apart from fitting, and here all are scored.")
    if options.impute != "last":
        options.refuse(["time"], "orders the rows for --impute last. Add that, or leave it out.")
    if options.augment and not model.trainable:
        raise InputError(f"--augment refits the model, and {model.name} has no fit method.")
    if options.augment and model.ready and not options.fit_on:
        raise InputError("--augment refits the model. Give its training table with --fit-on.")
    model.check_groups(options.by)


def check_corruptions(options: CorruptOptions, running: Sequence[Corruption]) -> None:
    users = {"impute": ["missing"], "spike_size": ["spike"], "spec": ["noise", "offset"]}
    for option, names in users.items():
        if not any(corruption.name in names for corruption in running):
            options.refuse([option], f"is for {' and '.join(names)}, which this run leaves out.")
    if all(corruption.systematic for corruption in running):
        options.refuse(["repeats"], "is for random damage, and this run has none.")
