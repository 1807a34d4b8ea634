"""Works out the task from what the columns hold, and asks where they leave it open."""

import re
from dataclasses import replace

from shiftaudit.options.scoring import ReadyScoreOptions, ScoreOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.classes import Classes, as_number, pair_holding
from shiftaudit.tables.classification import classification_task
from shiftaudit.tables.numerals import INFINITY
from shiftaudit.tables.predictions import NO_PREDICTION
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.survey import Seen, Survey, is_missing_mark
from shiftaudit.tables.task import ABSENT, Family, Task

#: Up to this many whole numbers are classes without being numbered from 0 or 1.
_FEW_CLASSES = 20
_AS_MARKS = "For a pass rate, respell its values, as in --relabel 'good -> pass'."
_is_infinite = re.compile(INFINITY).fullmatch


def infer_task(survey: Survey, roles: Roles, options: ScoreOptions, hint: Family | None) -> Task:
    """`hint` is what the requested metrics suggest."""
    infinite = frozenset(filter(_is_infinite, survey.pred.texts or ()))
    marks = _missing_marks(survey.label, survey.pred, also=infinite - (survey.label.texts or set()))
    survey = replace(survey, label=_without(survey.label, marks), pred=_without(survey.pred, marks))
    if roles.label is None and roles.value is not None:
        options.refuse(
            ["task", "positive", "threshold", "classes"],
            f"is for labels and predictions, and --value is scored as it stands. {_AS_MARKS}",
        )
        task = Task(kind="value", lacks=ABSENT)
    elif roles.label is not None and survey.label.texts == frozenset():
        raise InputError(f"There is nothing to score: no row has a label in {roles.label!r}.")
    elif _family(survey, roles, options, hint) == "numbers":
        task = _regression(roles, options)
    else:
        task = classification_task(survey, roles, options)
        task = replace(task, codes={**task.codes, **dict.fromkeys(marks, NO_PREDICTION)})
    return task if roles.value is None else _with_value(task, survey.value, options)


def _missing_marks(*columns: Seen, also: frozenset[str] = frozenset()) -> frozenset[str]:
    """`NA` and the like mean missing among numbers or yes and no; among other words, a class."""
    texts = {text for column in columns for text in column.texts or ()}
    marks = also.union(filter(is_missing_mark, texts))
    rest = Classes(texts - marks).identities(texts - marks) if marks else set()
    return marks if pair_holding(rest) or None not in map(as_number, rest) else frozenset()


def _without(seen: Seen, texts: frozenset[str]) -> Seen:
    return seen if seen.texts is None else replace(seen, texts=seen.texts - texts)


def _family(survey: Survey, roles: Roles, options: ScoreOptions, hint: Family | None) -> Family:
    labels, preds = survey.label.texts, survey.pred.texts
    if options.task:
        return "numbers" if options.task == "regression" else "classes"
    if options.positive or (labels is not None and options.threshold is not None):
        return "classes"
    if labels is None or roles.lower:
        return "numbers"
    identities = Classes(labels).identities(labels)
    numbers = sorted(n for n in map(as_number, identities) if n is not None)
    if len(numbers) <= len(identities) / 2 and len(numbers) < len(identities):
        return "classes"
    if len(numbers) < len(identities):
        raise InputError(
            f"{survey.label.word}, among labels that are numbers. If it marks a missing label, "
            "say so with --na; if it is a class, add --task multiclass."
        )
    if preds is None:
        could_be_score = len(identities) == 2 and not survey.pred.improbable
        is_score = pair_holding(identities) or could_be_score
        return hint or ("classes" if is_score else "numbers")
    numbered = bool(numbers) and numbers[0] in (0, 1) and numbers[-1] - numbers[0] < len(numbers)
    if hint or len(identities) <= _FEW_CLASSES or numbered or len(roles.score) > 1:
        return hint or "classes"
    if roles.pred is None and not survey.score_width:
        return "numbers"
    raise InputError(
        f"{roles.label!r} holds {len(numbers):,} different whole numbers, which could be classes "
        "or amounts. Add --task multiclass or --task regression."
    )


def _regression(roles: Roles, options: ScoreOptions) -> Task:
    if options.positive or options.threshold is not None:
        raise InputError(
            f"--positive and --threshold are for classes, and {roles.label!r} is read as amounts. "
            "Leave them out, or set --task binary."
        )
    pred = roles.pred
    if pred is None and len(roles.score) == 1 and not roles.score_is_spare:
        pred = roles.score[0]
    has = {"pred": pred or roles.from_model, "interval": roles.lower}
    lacks = {need: why for need, why in ABSENT.items() if not has.get(need)}
    return Task(kind="regression", pred=pred, lacks=lacks)


def _with_value(task: Task, seen: Seen, options: ScoreOptions) -> Task:
    direction = options.direction if isinstance(options, ReadyScoreOptions) else None
    missing = _missing_marks(seen)
    texts = _without(seen, missing).texts or frozenset()
    classes = Classes(texts)
    pair = pair_holding(classes.identities(texts))
    if texts and not pair and not any(map(str.isdigit, "".join(texts))):
        raise InputError(
            "--value takes numbers, or pass and fail, and its column holds "
            f"{listing(sorted(texts))}. {_AS_MARKS} Name a mark for a missing one with --na."
        )
    # -1 and 1 could be the ends of a scale, whose mean is not a share.
    marks = {} if not pair or "-1" in pair else {t: pair.index(classes.identity(t)) for t in texts}
    marks |= dict.fromkeys(missing if marks else (), NO_PREDICTION)
    has = {"value": True, "pass_fail": marks, "direction": direction}
    lacks = {need: why for need, why in task.lacks.items() if not has.get(need)}
    return replace(task, direction=direction, marks=marks, lacks=lacks)
