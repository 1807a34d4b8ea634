"""The classifier two-sample test (Lopez-Paz and Oquab 2017), and the columns that drive it."""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import asdict

from shiftaudit.audits.pairs.pair import Pair
from shiftaudit.audits.pairs.sides import Sides, take_rows
from shiftaudit.audits.pairs.telling import affordable_rows, deal, fold_count, sample_rows
from shiftaudit.audits.shift.verdict import Standard, cautious
from shiftaudit.models.domain import DomainClassifier
from shiftaudit.models.features import Features
from shiftaudit.options.shift import DEFAULT_SAMPLE, ShiftOptions
from shiftaudit.results.shift import ClassifierTest, Driver
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.seeds import generator
from shiftaudit.stats.twosample import Difference, mann_whitney_test

MOST_DRIVERS = 5
#: This many columns are shuffled, on this many rows of each side.
MOST_SUSPECTS = 12
SHUFFLED_ROWS = 1_000
#: A column drives the classifier if shuffling it costs this share of the AUC above chance.
SMALLEST_PART = 0.03


@dataclass(frozen=True, slots=True, eq=False)
class Told:
    test: ClassifierTest
    #: The rows that were used, and for each a log density ratio from a fit that has not seen it.
    rows: Ints
    log_ratios: Floats


def tell_apart(
    pair: Pair, columns: Sides[Features], standard: Standard, options: ShiftOptions
) -> Told:
    rows = sample_rows(pair, options.sample or affordable_rows(columns.reference, DEFAULT_SAMPLE))
    features, is_current, workers = take_rows(columns, rows), pair.is_current[rows], options.workers
    count = fold_count(len(rows) // 2)
    folds = deal(pair, rows, [*[1.0] * count, count])
    tested = folds == count
    training, held = features.take(~tested), features.take(tested)
    classifier = DomainClassifier.fit(training, is_current[~tested], folds[~tested], workers)
    log_ratios = np.empty(len(rows))
    log_ratios[~tested] = classifier.held_out
    log_ratios[tested] = classifier.mean_log_ratios(held, workers)

    found = _separation(log_ratios[tested], is_current[tested])
    if pair.units is not None:
        once = tested & pair.independent_among(rows)
        found = cautious(found, _separation(log_ratios[once], is_current[once]))
    (test,) = standard.judge([found])
    drivers = _drivers(classifier, held, is_current[tested], options) if test.shifted else []
    summary = ClassifierTest(
        **asdict(test),
        auc=found.effect + 0.5,
        reference_rows=int((~is_current).sum()),
        current_rows=int(is_current.sum()),
        drivers=drivers,
    )
    return Told(summary, rows, log_ratios)


def _separation(scores: Floats, is_current: Bools) -> Difference:
    return mann_whitney_test(scores[~is_current], scores[is_current])


def _drivers(
    classifier: DomainClassifier, features: Features, is_current: Bools, options: ShiftOptions
) -> list[Driver]:
    """By permutation: how much worse the classifier does with one column shuffled."""
    random = generator(options.seed, "drivers")
    sides = (np.flatnonzero(is_current == side) for side in (False, True))
    rows = np.concatenate([random.permutation(side)[:SHUFFLED_ROWS] for side in sides])
    features, is_current = features.take(rows), is_current[rows]
    order = random.permutation(len(rows))

    def lead(name: str | None) -> float:
        changed = features.with_values({name: features[name].values[order]} if name else {})
        return _separation(classifier.first_log_ratios(changed), is_current).effect

    names = classifier.suspects[:MOST_SUSPECTS]
    whole, *without = options.workers.map(lead, [None, *names])
    drops = sorted(zip((whole - each for each in without), names, strict=True), reverse=True)
    return [
        Driver(column=name, auc_drop=drop)
        for drop, name in drops[:MOST_DRIVERS]
        if drop > SMALLEST_PART * abs(whole)
    ]
