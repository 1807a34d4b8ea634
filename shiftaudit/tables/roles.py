"""Which column plays which role: as the user said, or by its usual name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from shiftaudit.options.scoring import ReadyScoreOptions, ScoreOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.source import Source, header_hint
from shiftaudit.tables.usual_names import LABEL_NAMES, PRED_NAMES, SCORE_NAMES, is_class_score


@dataclass(frozen=True, slots=True, kw_only=True)
class Roles:
    label: str | None = None
    pred: str | None = None
    score: tuple[str, ...] = ()
    lower: str | None = None
    upper: str | None = None
    value: str | None = None
    weight: str | None = None
    cluster: tuple[str, ...] = ()
    run: str | None = None
    #: The score was found by name beside a prediction, so it is passed over if it does not fit.
    score_is_spare: bool = False
    #: A model will make the predictions, so none are read.
    from_model: bool = False
    #: The user named several files, whose labels should have something in common.
    stacked: bool = False

    @property
    def columns(self) -> list[str]:
        single = (self.label, self.pred, self.lower, self.upper, self.value, self.weight, self.run)
        named = (*single, *self.score, *self.cluster)
        return list(dict.fromkeys(column for column in named if column is not None))


def find_roles(
    source: Source,
    options: ScoreOptions,
    *,
    from_model: bool = False,
    required: bool = True,
    with_scores: bool = True,
) -> Roles:
    """Unless `required`, a table may lack a label or predictions."""

    def named(name: str | None, flag: str) -> str | None:
        return None if name is None else source.resolve(name, flag)

    label, weight = named(options.label, "--label"), named(options.weight, "--weight")
    cluster = _resolve_all(source, options.cluster, "--cluster")
    stacked = len(options.data) > 1
    if from_model:
        label = label or _usual(source, LABEL_NAMES, "--label", {weight, *cluster})
        if required and label is None:
            raise _absent(source, "label", "--label", LABEL_NAMES)
        return Roles(label=label, weight=weight, cluster=cluster, from_model=True, stacked=stacked)

    pred, score = named(options.pred, "--pred"), _resolve_all(source, options.score, "--score")
    lower = upper = value = run = None
    if isinstance(options, ReadyScoreOptions):
        lower, upper = named(options.lower, "--lower"), named(options.upper, "--upper")
        value, run = (
            named(options.value, "--value"),
            named(options.repeat_column, "--repeat-column"),
        )
        if (lower is None) != (upper is None):
            raise InputError("A prediction interval needs both --lower and --upper.")
        if options.direction and value is None:
            raise InputError("--direction says which way --value is better, so it needs --value.")
    if pred and score and options.threshold is not None:
        raise InputError("--threshold makes predictions from --score. Leave it out, or --pred.")

    taken = {label, pred, *score, lower, upper, value, weight, *cluster, run}
    spare = False
    if value is None or label or pred or score or lower:
        label = label or _usual(source, LABEL_NAMES, "--label", taken)
        if not (pred or (score and options.threshold is not None)):
            pred = _usual(source, PRED_NAMES, "--pred", taken)
        thresholded = options.threshold is not None and not options.pred
        if not score and (with_scores or pred is None or thresholded):
            score = _usual_scores(source, taken)
            pred = None if score and thresholded else pred
            spare = bool(pred or lower)
        if required and label is None:
            raise _absent(source, "label", "--label", LABEL_NAMES)
        if required and not (pred or score or lower or value):
            raise _absent(source, "prediction", "--pred, --score or --value", PRED_NAMES)
    if label is not None and label in (pred, *score):
        raise InputError(f"{label!r} cannot be both the label and the model's output.")
    return Roles(
        label=label,
        pred=pred,
        score=score,
        lower=lower,
        upper=upper,
        value=value,
        weight=weight,
        cluster=cluster,
        run=run,
        score_is_spare=spare,
        stacked=stacked,
    )


def _resolve_all(source: Source, texts: Sequence[str], flag: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for text in texts for name in source.resolve_list(text, flag)))


def _usual(
    source: Source, usual: Collection[str], flag: str, taken: Collection[str | None]
) -> str | None:
    found = [name for name in source.names if name.casefold() in usual and name not in taken]
    found = [name for name in found if name in usual or name.casefold() not in found]
    if len(set(found)) > 1:
        raise InputError(
            f"{source.name} has several columns that could be {flag}: {listing(found)}. "
            f"Name one with {flag}."
        )
    return found[0] if found else None


def _usual_scores(source: Source, taken: Collection[str | None]) -> tuple[str, ...]:
    if single := _usual(source, SCORE_NAMES, "--score", taken):
        return (single,)
    per_class = tuple(name for name in source.names if is_class_score(name) and name not in taken)
    return per_class if len(per_class) > 1 else ()


def _absent(source: Source, role: str, flag: str, usual: Sequence[str]) -> InputError:
    return InputError(
        f"{source.name} has no {role} column by a usual name ({', '.join(usual[:4])}). "
        f"Name it with {flag}. The columns are {listing(source.names, limit=20)}."
        + "".join(f" {note}" for note in source.notes)
        + header_hint(source.names)
    )
