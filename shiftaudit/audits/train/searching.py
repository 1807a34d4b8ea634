"""Runs every method's grid, then its chosen settings from further seeds. No test row is here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from shiftaudit.models.robust.problem import Run, Settings
from shiftaudit.models.robust.search import Search, best_run
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.seeds import generator


@dataclass(slots=True)
class Outcome:
    #: The chosen settings' run from each seed, less any that diverged.
    runs: list[Run] = field(default_factory=list)
    tried: int = 0
    diverged: list[Settings] = field(default_factory=list)


class _Job(NamedTuple):
    search: int
    family: Sequence[Settings]
    seed: int


def search_all(
    searches: Sequence[Search], *, repeats: int, seed: int, workers: Workers
) -> list[Outcome]:
    first, *others = generator(seed, "repeats").integers(2**31, size=repeats).tolist()
    outcomes, work = [Outcome() for _ in searches], partial(_train, searches)

    jobs = [_Job(at, family, first) for at, s in enumerate(searches) for family in s.families()]
    done = workers.map(work, jobs, label="Searching settings", processes=True)
    for job, (run, diverged) in zip(jobs, done, strict=True):
        outcome = outcomes[job.search]
        best = best_run([*outcome.runs, run])
        outcome.runs = [best] if best else []
        outcome.tried += len(job.family)
        outcome.diverged += diverged

    jobs = [
        _Job(at, [best.settings], other)
        for at, outcome in enumerate(outcomes)
        for best in outcome.runs
        for other in others
    ]
    done = workers.map(work, jobs, label="Repeating the chosen", processes=True)
    for job, (run, diverged) in zip(jobs, done, strict=True):
        outcomes[job.search].runs += [run] if run else []
        outcomes[job.search].diverged += diverged
    return outcomes


def _train(searches: Sequence[Search], job: _Job) -> tuple[Run | None, list[Settings]]:
    runs = searches[job.search].train(job.family, job.seed)
    return best_run(runs), [run.settings for run in runs if run.model is None]
