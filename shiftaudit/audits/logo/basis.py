"""Which of its three uses a run is, and the options that the use would have to ignore."""

from shiftaudit.options.logo import NO_MODEL, LogoOptions
from shiftaudit.results.logo import Basis
from shiftaudit.tables.roles import find_roles
from shiftaudit.tables.source import Source

_GATES = ("fail_under", "fail_over", "max_gap", "baseline")
_FOR_FITTING = ("align", "exclude", "trust_model")
_FOR_READY_PREDICTIONS = (
    "out_of_fold",
    "repeat_column",
    "lower",
    "upper",
    "value",
    "direction",
    "classes",
    "missing_pred",
)
_FOR_SCORING = ("features", "metric", "threshold", "min_size", "ignore_group", "skip_undefined")


def find_basis(source: Source, options: LogoOptions) -> Basis:
    if isinstance(options.model, str) and options.model == NO_MODEL:
        unused = (*_GATES, *_FOR_FITTING, *_FOR_READY_PREDICTIONS, *_FOR_SCORING)
        options.refuse(unused, "needs a model, and --model none only makes the folds.")
        return "folds only"
    if options.model is not None or options.features or not _has_predictions(source, options):
        options.refuse(
            _FOR_READY_PREDICTIONS,
            "is for predictions that are already in the table, and this run refits a model. "
            "Name them with --pred, and leave out --model and --features.",
        )
        return "refitted"
    options.refuse(
        _FOR_FITTING,
        "is for refitting, and this run scores the predictions in the table. "
        "To refit, add --model linear.",
    )
    if options.out_of_fold:
        return "vouched"
    options.refuse(
        _GATES,
        "cannot judge the table's own predictions, which are not held out: their model may have "
        "trained on every group. Refit with --model linear, or add --out-of-fold if each came "
        "from a model that never saw its row's group.",
    )
    return "not held out"


def _has_predictions(source: Source, options: LogoOptions) -> bool:
    roles = find_roles(source, options, required=False)
    return bool(roles.pred or roles.score or roles.lower or roles.value)
