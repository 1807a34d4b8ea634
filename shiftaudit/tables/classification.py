"""A task with classes: which they are, which is positive, and how scores belong to them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.tables.classes import Classes, as_number, pair_holding
from shiftaudit.tables.roles import Roles
from shiftaudit.tables.survey import MOST_CLASSES, Survey
from shiftaudit.tables.task import ABSENT, Task


def classification_task(survey: Survey, roles: Roles, options: ScoreOptions) -> Task:
    labels, preds, notes = survey.label.texts, survey.pred.texts, []
    if labels is None or (preds is None and options.task == "multiclass"):
        raise InputError(
            f"{roles.label if labels is None else roles.pred!r} has over {MOST_CLASSES:,} "
            "different values, too many for classes. For amounts, use --task regression."
        )
    if roles.lower:
        raise InputError("--lower and --upper are for regression, and this task has classes.")
    if roles.pred and (preds is None or options.threshold is not None):
        notes.append(f"{roles.pred!r} holds scores, not classes, so it is read as the score.")
        roles = replace(roles, pred=None, score=(roles.pred,), score_is_spare=False)
        survey = replace(survey, score=survey.pred, score_width=0, score_is_text=False)
    preds = frozenset() if roles.pred is None or preds is None else preds

    classes = Classes(labels, preds)
    labelled, predicted = classes.identities(labels), classes.identities(preds)
    positive = classes.identities(options.positive)
    _check_overlap(classes, labelled, predicted, positive, roles, options)
    if options.task != "multiclass":
        _check_words(labelled, predicted - positive, survey)
        _check_files(classes, survey, positive)
    seen = labelled | predicted
    score_classes, unusable = _score_classes(classes, seen, survey, roles, options)
    seen |= set(score_classes)
    pair = pair_holding(seen)
    if unknown := positive - seen - set(pair or ()):
        raise InputError(
            f"--positive {listing(unknown)} is not among the labels, which are "
            f"{listing(classes.shown(seen))}."
        )
    if options.task == "multiclass" and positive:
        raise InputError("--positive makes the task binary. Leave it out, or --task multiclass.")
    if options.task == "binary" and len(seen) > 2 and not positive:
        raise InputError(
            f"A binary task has two classes, and there are {listing(classes.shown(seen))}. "
            "Say which count as positive with --positive."
        )
    if labelled and (strays := predicted - labelled) and not (pair or positive):
        notes.append(f"Predicted but never a label: {listing(classes.shown(strays))}.")

    is_binary = bool(positive) or (len(seen) <= 2 and options.task != "multiclass")
    if is_binary and pair:
        positive, seen = positive or {pair[1]}, set(pair)
    if len(roles.score) == 1 and not (score_classes or unusable):
        notes += _polarity_notes(classes, roles.score[0], seen, positive)
    if positive:
        sides = [classes.shown(seen - positive), classes.shown(positive)]
        names = [" or ".join(side) if 0 < len(side) <= 3 else "other" for side in sides]
        names[1] = " or ".join(sides[1])
        code_of = {identity: int(identity in positive) for identity in seen}
    else:
        code_of = {identity: code for code, identity in enumerate(classes.ordered(seen))}
        names = classes.shown(seen)
    codes = {
        name: code_of[identity] for identity, name in classes.names.items() if identity in seen
    }
    task = Task(
        kind="binary" if is_binary else "multiclass",
        classes=tuple(names),
        positive=tuple(classes.shown(positive)),
        codes=codes | {text: code_of[classes.identity(text)] for text in labels | preds},
        pred=roles.pred,
        score_codes=tuple(code_of[identity] for identity in score_classes),
        notes=tuple(notes),
    )
    return _with_scores(task, survey, roles, options, unusable)


def _polarity_notes(classes: Classes, score: str, seen: set[str], positive: set[str]) -> list[str]:
    """A lone score belongs to the positive class, though its name or custom may say otherwise."""
    named, pair = classes.identity(score.rpartition("_")[2]), pair_holding(seen)
    likely = named if named in seen else pair[1] if pair else None
    if not positive or likely is None or likely in positive:
        return []
    own, other = (listing(classes.shown(side)) for side in (positive, [likely]))
    return [
        f"{score!r} is read as the score of the positive class, {own}. If it is that of {other}, "
        "whatever is made from it is reversed: set --positive to match."
    ]


def _check_overlap(
    classes: Classes,
    labelled: set[str],
    predicted: set[str],
    positive: set[str],
    roles: Roles,
    options: ScoreOptions,
) -> None:
    """Labels and predictions in two vocabularies would score near 0, as if the model were bad."""
    if not (labelled and predicted) or pair_holding(labelled | predicted):
        return
    if positive & labelled and positive & predicted:
        return
    are_numbers = all(as_number(identity) is not None for identity in labelled | predicted)
    two_codings = are_numbers and len(labelled) == len(predicted) == 2 and labelled != predicted
    if labelled & predicted and not (two_codings and options.task is None):
        return
    raise InputError(
        f"The label {roles.label!r} holds {listing(classes.shown(labelled))}, but the prediction "
        f"{roles.pred!r} holds {listing(classes.shown(predicted))}. Spell them alike with "
        "--relabel, or name each one's positive value with --positive."
        + (" If they are amounts, add --task regression." if are_numbers else "")
    )


def _check_words(labelled: set[str], predicted: set[str], survey: Survey) -> None:
    """`error` among predictions of 0 and 1 would turn a binary recall into a mean of three."""
    words = {identity for identity in labelled | predicted if as_number(identity) is None}
    if words and labelled and not words & labelled and predicted & labelled:
        raise InputError(
            f"{survey.pred.word}, among predictions that are numbers. If it marks a missing one, "
            "say so with --na and --missing-pred; if it is a class, add --task multiclass."
        )


def _check_files(classes: Classes, survey: Survey, positive: set[str]) -> None:
    """Files that spell their labels differently would double the classes."""
    held = {
        file: classes.identities(texts & (survey.label.texts or frozenset()))
        for file, texts in survey.labels_by_file.items()
    }
    for file, own in held.items():
        others = {identity for name in held if name != file for identity in held[name]}
        excused = pair_holding(own | others) or (positive & own and positive & others)
        if own and others and not (own & others or excused):
            raise InputError(
                f"The labels of {file}, {listing(classes.shown(own))}, share no value with those "
                f"of the other files, {listing(classes.shown(others))}. Spell them alike with "
                "--relabel; if they are different classes, add --task multiclass."
            )


def _score_classes(
    classes: Classes, seen: Collection[str], survey: Survey, roles: Roles, options: ScoreOptions
) -> tuple[Sequence[str], str | None]:
    """The class of each per-class score, or why the scores cannot be used."""
    width, shown = survey.score_width, listing(classes.shown(seen))
    if options.classes and not width:
        raise InputError("--classes names the entries of a list column, and --score is not one.")
    if survey.score_is_text:
        return (), ABSENT["score"]
    if width:
        typed = [name for text in options.classes for name in text.split(",")]
        pair = pair_holding(seen) if width == 2 else None
        found = [classes.identity(name) for name in typed or pair or map(str, range(width))]
        if len(set(found)) == len(found) == width and set(found) >= set(seen):
            return found, None
        why = (
            f"to know the class of each of the {width} entries of {roles.score[0]!r}. "
            f"List them in order with --classes; the labels are {shown}."
        )
    elif len(roles.score) > 1:
        if matched := classes.of_columns(roles.score, seen):
            return matched, None
        why = (
            f"a score column named after each of the classes {shown}, as in p_<class>. "
            f"Those given are {listing(roles.score)}."
        )
    else:
        return (), None
    if not roles.score_is_spare:
        raise InputError(f"--score needs {why}")
    return (), why


def _with_scores(
    task: Task, survey: Survey, roles: Roles, options: ScoreOptions, unusable: str | None
) -> Task:
    lacks, threshold = dict(ABSENT), options.threshold
    if task.kind == "binary" and not task.positive:
        lacks["positive"] = (
            f"a positive class. Name one of {listing(task.classes)} with --positive."
        )
    if threshold is not None and not task.positive:
        raise InputError(
            f"--threshold needs a positive class. Name one of {listing(task.classes)} "
            "with --positive."
        )
    if roles.from_model:
        del lacks["pred"], lacks["score"]
        return replace(task, threshold=threshold, lacks=lacks)
    if task.pred:
        del lacks["pred"]
    if not roles.score:
        return replace(task, lacks=lacks)

    if not (task.score_codes or task.positive or unusable):
        unusable = lacks.get("positive") or (
            f"one --score column for each of the classes {listing(task.classes)}, or the class "
            f"that {roles.score[0]!r} is the score of, named with --positive."
        )
    if unusable:
        lacks["score"] = unusable
        return replace(task, lacks=lacks if task.pred else lacks | {"pred": unusable})
    del lacks["score"]
    if improbable := survey.score.improbable:
        lacks["probability"] = f"probabilities between 0 and 1, but {improbable}."
    elif task.positive and not task.pred and threshold is None:
        threshold = 0.5
    elif threshold is not None and not 0 <= threshold <= 1:
        note = f"Every score is from 0 to 1, so --threshold {threshold:g} predicts one class only."
        task = replace(task, notes=(*task.notes, note))
    if threshold is not None or task.score_codes:
        lacks.pop("pred", None)
    elif not task.pred:
        lacks["pred"] = (
            f"predictions, and the score is not a probability: {improbable}. "
            "Say where positive begins with --threshold, or use --metric auc."
        )
    return replace(task, scores=roles.score, threshold=threshold, lacks=lacks)
