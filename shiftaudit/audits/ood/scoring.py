"""Each method's scores: of reference rows that it has not seen, and of the current rows."""

import numpy as np

from shiftaudit.audits.pairs.answers import read_answers
from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.sides import Sides
from shiftaudit.audits.pairs.telling import affordable_rows
from shiftaudit.metrics.plan import Plan
from shiftaudit.models import novelty
from shiftaudit.models.base import Target
from shiftaudit.models.features import Features
from shiftaudit.models.scoring import target_of
from shiftaudit.models.splits import hold_out
from shiftaudit.options.ood import OodOptions
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing
from shiftaudit.runtime.seeds import generator
from shiftaudit.tables.roles import Roles

#: Capping what a score is fitted on keeps the time proportional to the current rows.
MOST_KNOWN_ROWS = 10_000
MOST_CALIBRATION_ROWS = 20_000
#: With a small `alpha`, enough rows are held apart for this many to lie over the threshold.
ROWS_OVER_THRESHOLD = 200


def score_rows(pair: Pair, options: OodOptions) -> Sides[Floats]:
    if options.members and options.method != "ensemble":
        raise InputError("--members names an ensemble's outputs, so it needs --method ensemble.")
    if options.method != "max-probability" and not options.members:
        return _fitted(pair, options)
    if options.embedding:
        raise InputError("This method reads the model's outputs. Leave out --embedding.")
    scores = _disagreement(pair, options) if options.members else _doubt(pair, options)
    for table, own in zip(pair.tables, scores, strict=True):
        table.refuse(
            np.isnan(own),
            "the model's output is missing, so the row cannot be scored. "
            "Leave such rows out with --where.",
        )
    return scores


def _fitted(pair: Pair, options: OodOptions) -> Sides[Floats]:
    described = pair.embedding or pair.features
    if described is None:
        raise InputError(
            " ".join(["The tables have no features to score.", *pair.notes])
            + " Name them with --features or --embedding."
        )
    reference, current = described
    random = generator(options.seed, "ood")
    units = None if pair.units is None else pair.units[: reference.rows]
    held = hold_out(reference.rows, 0.5, seed=options.seed, clusters=units)
    most = max(MOST_CALIBRATION_ROWS, round(ROWS_OVER_THRESHOLD / options.alpha))
    calibration = _at_most(held, most, random)
    usable, target = ~held, None
    if options.method == "ensemble":
        labelled, target = _labels(pair, options)
        usable &= np.isin(np.arange(reference.rows), labelled)
    known = _at_most(usable, affordable_rows(reference, MOST_KNOWN_ROWS), random)
    if len(known) < 2:
        raise InputError(f"{pair.tables.reference.name} has too few rows to learn from.")
    gaps = {column.name for side in described for column in side if column.missing.any()}
    space = novelty.Space.fit(reference.take(known), gaps)

    def fit(features: Features) -> novelty.Scorer:
        matrix = space.place(features)
        if target is not None:
            own = target.take(np.searchsorted(labelled, known))
            return novelty.ensemble_disagreement(matrix, own, random)
        if options.method == "density":
            return novelty.negative_log_density(matrix, random)
        if options.method == "mahalanobis":
            return novelty.mahalanobis_distance(matrix)
        return novelty.neighbour_distance(matrix, random)

    # On one core, as a threaded BLAS would make the scores depend on the machine.
    (scorer,) = options.workers.map(fit, [reference.take(known)])
    sides = reference.take(calibration), current
    return Sides(*(space.scores(scorer, side, options.workers) for side in sides))


def _at_most(eligible: Bools, count: int, random: np.random.Generator) -> Ints:
    return np.sort(random.permutation(np.flatnonzero(eligible))[:count])


def _labels(pair: Pair, options: OodOptions) -> tuple[Ints, Target]:
    if not pair.labelled.reference:
        raise InputError(
            "--method ensemble fits models to the reference's labels. Name them with --label, "
            "or name your own ensemble's outputs with --members."
        )
    table, roles = pair.tables.reference, Roles(label=pair.roles.label, from_model=True)
    reading = Plan.of([table], roles, options).read(table)
    return reading.places, target_of(reading.predictions)


def _disagreement(pair: Pair, options: OodOptions) -> Sides[Floats]:
    names = [n for text in options.members for n in pair.source.resolve_list(text, "--members")]
    members = pair.shared(names)
    if members is None or len(names) < 2 or len(members.reference.names) < len(names):
        raise InputError(
            f"--members takes two or more columns that both tables have, not {listing(names)}."
        )
    if len({column.values.shape[1:] for column in members.reference}) > 1 or any(
        column.kind == "category" for column in members.reference
    ):
        raise InputError("--members takes columns of numbers, or of lists of one length.")
    outputs = (np.array([c.values.reshape(side.rows, -1) for c in side]) for side in members)
    return Sides(*map(novelty.disagreement, outputs))


def _doubt(pair: Pair, options: OodOptions) -> Sides[Floats]:
    """One less the probability of the likeliest class."""
    if pair.model:
        answers = read_answers(pair, options, current_labels=False)
        probabilities = [side.score for side in answers.predictions]
    else:
        columns = pair.shared(pair.roles.score)
        complete = columns and len(columns.reference.names) == len(pair.roles.score)
        probabilities = [side.numbers() for side in columns] if columns and complete else [None]
    doubts = []
    for own in probabilities:
        if own is None or not own.size or (own < 0).any() or (own > 1 + 1e-6).any():
            raise InputError(
                "--method max-probability needs class probabilities in both tables. "
                "Name them with --score, or give a --model."
            )
        own = own.reshape(len(own), -1)
        doubts.append(np.minimum(own, 1 - own)[:, 0] if own.shape[1] == 1 else 1 - own.max(axis=1))
    return Sides(*doubts)
