"""Runs every method's grid, then its chosen settings from further seeds. No test row is here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from shiftaudit.models.robust.problem import Run, Settings, SettingsFamily
from shiftaudit.models.robust.search import Search, best_run
from shiftaudit.runtime.parallel import Workers
from shiftaudit.runtime.seeds import generator

#: Threads take turns at each step's Python. Below this many steps, starting processes costs more.
WORTH_PROCESSES = 3000


@dataclass(slots=True)
class Outcome:
    #: The chosen settings' run from each seed, less any that diverged.
    runs: list[Run] = field(default_factory=list)
    tried: int = 0
    diverged: list[Settings] = field(default_factory=list)


class _Job(NamedTuple):
    search: int
    stack: Sequence[SettingsFamily]
    seed: int


def search_all(
    searches: Sequence[Search], *, repeats: int, seed: int, workers: Workers
) -> list[Outcome]:
    first, *others = generator(seed, "repeats").integers(2**31, size=repeats).tolist()
    outcomes, work = [Outcome() for _ in searches], partial(_train, searches)

    # The stacks never follow the number of workers, so that no number can.
    jobs = [
        _Job(at, stack, first)
        for at, search in enumerate(searches)
        for stack in search.stacks(search.families(), fewest=2)
    ]
    problem = searches[0].problem
    steps = (
        (len(jobs) + len(searches) * len(others)) * problem.epoch_count * problem.steps_per_epoch
    )
    processes = steps > WORTH_PROCESSES or any(search.recipe.wraps for search in searches)
    done = workers.map(work, jobs, label="Searching settings", processes=processes)
    for job, (run, diverged) in zip(jobs, done, strict=True):
        outcome = outcomes[job.search]
        best = best_run([*outcome.runs, run])
        outcome.runs = [best] if best else []
        outcome.tried += sum(map(len, job.stack))
        outcome.diverged += diverged

    jobs = [
        _Job(at, [[best.settings]], other)
        for at, outcome in enumerate(outcomes)
        for best in outcome.runs
        for other in others
    ]
    done = workers.map(work, jobs, label="Repeating the chosen", processes=processes)
    for job, (run, diverged) in zip(jobs, done, strict=True):
        outcomes[job.search].runs += [run] if run else []
        outcomes[job.search].diverged += diverged
    return outcomes


def _train(searches: Sequence[Search], job: _Job) -> tuple[Run | None, list[Settings]]:
    runs = searches[job.search].train(job.stack, job.seed)
    return best_run(runs), [run.settings for run in runs if run.model is None]
