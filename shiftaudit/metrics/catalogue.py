"""Every metric, defined once: what it needs, which way is better, and how it is estimated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from shiftaudit.metrics import counts, moments, terms
from shiftaudit.metrics.estimate import Estimate
from shiftaudit.metrics.ranks.placements import Statistic
from shiftaudit.metrics.sampling import Sample
from shiftaudit.metrics.tally import Terms
from shiftaudit.results.scores import Direction, Scale
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion
from shiftaudit.tables.predictions import Predictions
from shiftaudit.tables.task import Family, Need, Task


@dataclass(frozen=True, slots=True)
class Tallied:
    """A metric that is a function of a tally. Metrics with the same `terms` share one."""

    terms: Callable[[Predictions], Terms]
    estimate: Callable[[Sample], Estimate]


@dataclass(frozen=True, slots=True)
class Ranked:
    """A metric that needs the rows in order of score."""

    statistic: Statistic


@dataclass(frozen=True, slots=True)
class Metric:
    name: str
    #: The kinds of task that this definition is for.
    kinds: Sequence[str]
    needs: Sequence[Need]
    scale: Scale
    method: Tallied | Ranked


def _scale(direction: Direction, minimum: float | None, maximum: float | None) -> Scale:
    return Scale(direction=direction, minimum=minimum, maximum=maximum)


_SHARE, _ERROR_RATE = _scale("higher", 0.0, 1.0), _scale("lower", 0.0, 1.0)
_ERROR, _CORRELATION = _scale("lower", 0.0, None), _scale("higher", -1.0, 1.0)
_BINARY, _MULTICLASS, _REGRESSION = ("binary",), ("multiclass",), ("regression",)
_CLASSES = _BINARY + _MULTICLASS


def _rate(name: str, scale: Scale, estimate: Callable[[Sample], Estimate]) -> Metric:
    method = Tallied(terms.binary_confusion, estimate)
    return Metric(name, _BINARY, ["positive", "pred"], scale, method)


def _of_classes(
    name: str, kinds: Sequence[str], scale: Scale, estimate: Callable[[Sample], Estimate]
) -> Metric:
    return Metric(name, kinds, ["pred"], scale, Tallied(terms.confusion, estimate))


def _of_probabilities(name: str, kinds: Sequence[str], scale: Scale, method: Tallied) -> Metric:
    return Metric(name, kinds, ["score", "probability"], scale, method)


def _of_numbers(name: str, scale: Scale, method: Tallied, need: Need = "pred") -> Metric:
    return Metric(name, _REGRESSION, [need], scale, method)


_PASSED = Tallied(terms.passed, counts.share_of_hits)
_BRIER = Tallied(terms.brier, moments.mean_error)
_METRICS = [
    Metric("accuracy", _CLASSES, ["pred"], _SHARE, Tallied(terms.correct, counts.share_of_hits)),
    Metric("accuracy", ["value"], ["pass_fail"], _SHARE, _PASSED),
    _of_classes("balanced_accuracy", _CLASSES, _SHARE, counts.macro_average(1, only_labelled=True)),
    _rate("precision", _SHARE, counts.precision),
    _rate("recall", _SHARE, counts.recall),
    _rate("f1", _SHARE, counts.f1),
    _of_classes("precision", _MULTICLASS, _SHARE, counts.macro_average(0)),
    _of_classes("recall", _MULTICLASS, _SHARE, counts.macro_average(1)),
    _of_classes("f1", _MULTICLASS, _SHARE, counts.macro_average(0.5)),
    _rate("fpr", _ERROR_RATE, counts.false_positive_rate),
    _rate("fnr", _ERROR_RATE, counts.false_negative_rate),
    _rate("selection_rate", _scale("none", 0.0, 1.0), counts.selection_rate),
    _of_classes("mcc", _CLASSES, _CORRELATION, counts.matthews_correlation),
    Metric("auc", _CLASSES, ["score"], _SHARE, Ranked("auc")),
    Metric(
        "average_precision",
        _CLASSES,
        ["score", "positive"],
        _SHARE,
        Ranked("average_precision"),
    ),
    _of_probabilities("log_loss", _CLASSES, _ERROR, Tallied(terms.log_loss, moments.mean_error)),
    _of_probabilities("brier", _BINARY, _ERROR_RATE, _BRIER),
    _of_probabilities("brier", _MULTICLASS, _scale("lower", 0.0, 2.0), _BRIER),
    _of_probabilities(
        "ece", _CLASSES, _ERROR_RATE, Tallied(terms.calibration, moments.calibration_error)
    ),
    _of_numbers("mae", _ERROR, Tallied(terms.absolute_error, moments.mean_error)),
    _of_numbers("mse", _ERROR, Tallied(terms.squared_error, moments.mean_error)),
    _of_numbers("rmse", _ERROR, Tallied(terms.squared_error, moments.root_mean_square)),
    _of_numbers(
        "r2", _scale("higher", None, 1.0), Tallied(terms.truth_and_error, moments.r_squared)
    ),
    _of_numbers("bias", _scale("zero", None, None), Tallied(terms.error, moments.mean)),
    _of_numbers("pearson", _CORRELATION, Tallied(terms.truth_and_pred, moments.pearson)),
    _of_numbers("coverage", _SHARE, Tallied(terms.covered, counts.share_of_hits), "interval"),
    _of_numbers("width", _ERROR, Tallied(terms.width, moments.mean_error), "interval"),
]
NAMES = (*dict.fromkeys(metric.name for metric in _METRICS), "mean")
_ALSO_CALLED = {
    "roc_auc": "auc",
    "auroc": "auc",
    "tpr": "recall",
    "sensitivity": "recall",
    "f1_score": "f1",
    "logloss": "log_loss",
}

#: The primary metric and its companions, of which those that the table allows are shown.
_DEFAULTS = {
    "binary": ("accuracy", "precision", "recall", "f1", "auc"),
    "multiclass": ("accuracy", "balanced_accuracy", "f1"),
    "regression": ("rmse", "mae", "r2", "bias"),
}


def choose_metrics(names: Sequence[str], task: Task) -> tuple[Metric, ...]:
    """The metrics that `--metric` names, or the task's defaults. The first is the primary one."""
    if names:
        return tuple(_metric(name, task) for name in dict.fromkeys(map(_known, names)))
    if task.kind == "value":
        is_accuracy = "pass_fail" not in task.lacks and task.direction != "lower"
        return (_metric("accuracy" if is_accuracy else "mean", task),)
    primary, *companions = _DEFAULTS[task.kind]
    if "interval" not in task.lacks:
        primary, *companions = "coverage", "width", primary, *companions
    if "value" not in task.lacks:
        primary, *companions = "mean", primary, *companions
    usable = [
        metric
        for name in companions
        for metric in _definitions(name, task)
        if not task.lacks.keys() & metric.needs
    ]
    return (_metric(primary, task), *usable)


def defaults_without_positive(task: Task) -> list[str]:
    """The default metrics that are left out because nobody has said which class is positive."""
    if task.kind != "binary" or "positive" not in task.lacks:
        return []
    return [
        metric.name
        for name in _DEFAULTS["binary"]
        for metric in _definitions(name, task)
        if any(task.lacks.get(need) == task.lacks["positive"] for need in metric.needs)
    ]


def family_of(names: Sequence[str]) -> Family | None:
    """Whether the named metrics take the labels as classes or as numbers, if they agree."""
    wanted = set(map(_known, names))
    numeric = {metric.kinds == _REGRESSION for metric in _METRICS if metric.name in wanted}
    if len(numeric) != 1:
        return None
    return "numbers" if numeric.pop() else "classes"


def may_use_scores(names: Sequence[str]) -> bool:
    """False if the score column need not even be read."""
    wanted = set(map(_known, names))
    return not wanted or any("score" in m.needs for m in _METRICS if m.name in wanted)


def _known(name: str) -> str:
    spelt = name.strip().lower().replace("-", "_")
    spelt = _ALSO_CALLED.get(spelt, spelt)
    if spelt not in NAMES:
        raise InputError(
            f"There is no metric {name!r}.{suggestion(spelt, NAMES)} "
            f"The metrics are {listing(NAMES, limit=len(NAMES))}."
        )
    return spelt


def _definitions(name: str, task: Task) -> list[Metric]:
    if name != "mean":
        return [metric for metric in _METRICS if metric.name == name and task.kind in metric.kinds]
    direction: Direction = "lower" if task.direction == "lower" else "higher"
    if "pass_fail" not in task.lacks:
        return [Metric(name, [task.kind], ["value"], _scale(direction, 0.0, 1.0), _PASSED)]
    method = Tallied(terms.value, moments.mean)
    return [
        Metric(name, [task.kind], ["value", "direction"], _scale(direction, None, None), method)
    ]


def _metric(name: str, task: Task) -> Metric:
    for metric in _definitions(name, task):
        for need in metric.needs:
            if need in task.lacks:
                raise InputError(f"The metric {name} needs {task.lacks[need]}")
        return metric
    kinds = next(metric.kinds for metric in _METRICS if metric.name == name)
    if kinds == _BINARY and task.kind == "multiclass":
        raise InputError(
            f"The metric {name} needs a positive class. "
            f"Name one of {listing(task.classes)} with --positive."
        )
    if task.kind == "value":
        raise InputError(f"The metric {name} needs labels. Name their column with --label.")
    raise InputError(
        f"The metric {name} is for {' or '.join(kinds)} tasks, and this one is {task.kind}. "
        "Choose another --metric, or set --task."
    )
