"""False alarms and delays of the drift monitors, on streams whose truth is known.

Run as `python -m benchmarks.accuracy.drift [SEEDS]`. A stream has a reference, mostly of 10
batches, and 100 watched batches, numbered from 0, of 200 rows each.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shiftaudit.audits.drift.explaining import onsets
from shiftaudit.audits.drift.monitors import Evidence, run_monitor
from shiftaudit.audits.drift.notes import dependence_notes
from shiftaudit.audits.streams.inputs import InputStreams
from shiftaudit.models.features import Feature, Features
from shiftaudit.options.drift import MONITORS, DriftOptions
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.seeds import generator
from shiftaudit.stats.sequential.rhythm import carry_over

REFERENCE, WATCHED, ROWS = 10, 100, 200
BATCH = np.arange(-REFERENCE, WATCHED)[:, None]
NEVER = np.inf
_AT_A_TIME = 200

Draw = Callable[[np.random.Generator], np.ndarray]


def steady(random):
    return random.normal(25, 2, (len(BATCH), ROWS))


def wobbling(random):
    return steady(random) + random.normal(0, 0.2, BATCH.shape)


def tied(random):
    return (wobbling(random) / 2).round()


def skewed(random):
    return np.exp(steady(random) - 25)


def rarely_missing(random):
    values = steady(random)
    return np.where(random.random(values.shape) < 0.001, np.nan, values)


def categories(count):
    return lambda random: random.integers(count, size=(len(BATCH), ROWS))


def autoregressive(random, size, correlation):
    from scipy.signal import lfilter

    noise = random.normal(size=size + 500) * np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], noise)[500:]


def correlated_rows(random):
    return 25 + 2 * autoregressive(random, len(BATCH) * ROWS, 0.9).reshape(-1, ROWS)


def wandering(correlation, reference=REFERENCE, size=0.4):
    batches = reference + WATCHED
    return lambda random: (
        random.normal(25, 2, (batches, ROWS))
        + size * autoregressive(random, batches, correlation)[:, None]
    )


def changed(base, change):
    """`change` is by watched batch."""

    def draw(random):
        values = base(random)
        values[-WATCHED:] += change[:, None]
        return values

    return draw


def season(length):
    return lambda random: steady(random) + np.sin(2 * np.pi * (BATCH / length + random.random()))


def ageing(base):
    return changed(base, 0.03 * np.maximum(np.arange(WATCHED) - 59, 0))


step = changed(steady, np.full(WATCHED, 2))


def halved_spread(random):
    return 25 + (steady(random) - 25) / np.where(BATCH >= 50, 2, 1)


@dataclass(frozen=True)
class Outcome:
    #: For each monitor, each run's first alarm.
    first: dict[str, np.ndarray]
    #: For each of the default monitor's alarms, whether it came with a warning of dependence.
    warned: np.ndarray


def simulate(draw: Draw, runs: int, monitors=("cusum",), among=1, seed=0) -> Outcome:
    """Each run is one column, with the part of alpha that it would get `among` so many.

    Streams do not affect each other, so many runs are watched side by side.
    """
    options = DriftOptions()
    first, warned = {name: [] for name in monitors}, []
    for start in range(0, runs, _AT_A_TIME):
        own = range(start, min(start + _AT_A_TIME, runs))
        features = Features(tuple(_column(str(run), draw(generator(seed, run))) for run in own))
        bounds = np.arange(0, features.rows + 1, ROWS)
        streams = InputStreams(features.take(slice(-WATCHED * ROWS)), Workers(1))
        seen = streams.read(features, bounds, with_tests=len(monitors) > 1)
        evidence = Evidence(
            reference=seen.readings.take(slice(-WATCHED)),
            batches=seen.readings.take(slice(-WATCHED, None)),
            p_values=seen.p_values[-WATCHED:],
            bounds=streams.bounds,
            broken=streams.broken(
                seen.natural[:-WATCHED], seen.natural[-WATCHED:], seen.readings.rows[-WATCHED:]
            ),
            carry=carry_over(seen.readings.value[:-WATCHED]),
        )
        for name in monitors:
            alarms = run_monitor(name, evidence, options, options.alpha * len(own) / among)
            raised = alarms.raised
            first[name] += np.where(raised.any(axis=0), raised.argmax(axis=0), NEVER).tolist()
            if name == "cusum":
                warned += [
                    bool(dependence_notes([o], evidence, streams.columns)) for o in onsets(alarms)
                ]
    return Outcome({name: np.array(found) for name, found in first.items()}, np.array(warned))


def _column(name, values):
    if values.dtype.kind == "f":
        return Feature(name, "number", values.ravel())
    return Feature(name, "category", values.ravel(), tuple(map(str, range(values.max() + 1))))


def main(seeds: int) -> None:
    print(f"{seeds:,} seeds\n")
    _compare_monitors(seeds)
    print("\n| Stream | Runs with an alarm | Median first alarm | Alarms with a warning |")
    print("|---|---|---|---|")
    _one_column(seeds)
    _twenty_columns(seeds)
    _long_references(seeds)


def _compare_monitors(seeds):
    print("| Monitor | False alarms | With wobble | Median first alarm on ageing |")
    print("|---|---|---|---|")
    runs = [simulate(draw, seeds, MONITORS).first for draw in (steady, wobbling, ageing(steady))]
    for name in MONITORS:
        quiet, wobbly, aged = (run[name] for run in runs)
        print(f"| {name} | {_alarmed(quiet)} | {_alarmed(wobbly)} | {np.median(aged):g} |")


def _one_column(seeds):
    for name, draw in {
        "No change: wobbling, rounded to 1 sd": tied,
        "No change: log-normal": skewed,
        "No change: 0.1% missing": rarely_missing,
        "No change: 5 categories": categories(5),
        "No change: 1,000 categories": categories(1000),
        "Ageing, wobbling": ageing(wobbling),
        "1 sd step at batch 0": step,
        "Spread halved at batch 50": halved_spread,
        "Rows correlated at 0.9": correlated_rows,
        "Batch means correlated at 0.5": wandering(0.5),
        "Batch means correlated at 0.9": wandering(0.9),
        "Season of 7 batches": season(7),
        "Season of 30 batches": season(30),
        "Season of 365 batches": season(365),
    }.items():
        outcome = simulate(draw, seeds)
        often = len(outcome.warned) > seeds / 10
        _row(name, outcome.first["cusum"], f"{outcome.warned.mean():.0%}" if often else "")


def _twenty_columns(seeds):
    def first(draw, columns, seed=0):
        found = simulate(draw, seeds * columns, among=20, seed=seed).first["cusum"]
        return found.reshape(seeds, columns).min(axis=1)

    quiet = first(steady, 19, seed=1)
    _row("20 columns, no change", np.minimum(quiet, first(steady, 1)))
    _row("20 columns, all wobbling", first(wobbling, 20))
    _row("20 columns, one ageing", np.minimum(quiet, first(ageing(steady), 1)))
    _row("20 columns, a step in one", np.minimum(quiet, first(step, 1)))


def _long_references(seeds):
    print("\n| Batch means | Reference | False alarms | Ageing found | 1 sd step at 60 found |")
    print("|---|--:|--:|--:|--:|")
    for correlation, reference in ((0, 60), (0.5, 30), (0.5, 60), (0.9, 30), (0.9, 60)):
        base = wandering(correlation, reference, size=0.4 if correlation else 0)
        draws = base, ageing(base), changed(base, 2.0 * (np.arange(WATCHED) >= 60))
        quiet, *moved = (simulate(draw, seeds).first["cusum"] for draw in draws)
        in_time = [first[first >= 60] for first in moved]
        found = [f"{_alarmed(first)}, at {np.median(first[first < NEVER]):g}" for first in in_time]
        name = f"Correlated at {correlation}" if correlation else "Steady"
        print(f"| {name} | {reference} | {_alarmed(quiet)} | {' | '.join(found)} |", flush=True)


def _row(name, first, warned=""):
    median = f"{np.median(first):g}" if np.median(first) < NEVER else ""
    print(f"| {name} | {_alarmed(first)} | {median} | {warned} |", flush=True)


def _alarmed(first):
    return f"{(first < NEVER).mean():.1%}"


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
