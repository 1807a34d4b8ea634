"""Ordered parallel maps, on this machine or on a Dask cluster, with the same numbers."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, TypeVar

from shiftaudit.runtime.progress import with_progress

Item = TypeVar("Item")
Done = TypeVar("Done")


@dataclass(frozen=True, slots=True)
class Workers:
    """Where work runs: `jobs` local cores (all of them by default), or a Dask scheduler."""

    jobs: int | None = None
    scheduler: str | None = None

    @property
    def count(self) -> int:
        if self.jobs:
            return self.jobs
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def stream(self, work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
        """Map over local threads, holding only a few items at a time. For NumPy and Arrow work."""
        if self.count == 1:
            yield from map(work, items)
            return
        pending: deque[Future[Done]] = deque()
        pool = ThreadPoolExecutor(self.count)
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > self.count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def spread(self, work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
        """`stream`, but on the cluster if there is one."""
        if not self.scheduler:
            return self.stream(work, items)
        from shiftaudit.runtime.scheduler import map_on_scheduler

        return map_on_scheduler(self.scheduler, work, items)

    def map(
        self,
        work: Callable[[Item], Done],
        items: Sequence[Item],
        *,
        label: str = "",
        processes: bool = False,
    ) -> Iterator[Done]:
        """Map over model fits and the like, with a progress bar named `label`.

        Put shared data in `work` (a `functools.partial`) and keep the items small.
        `processes` is for work that holds the GIL.
        """
        return with_progress(self._results(work, items, processes), label=label, total=len(items))

    def _results(
        self, work: Callable[[Item], Done], items: Sequence[Item], processes: bool
    ) -> Iterator[Done]:
        task = partial(_on_one_core, work)
        if self.scheduler:
            yield from self.spread(task, items)
            return
        from joblib import Parallel, delayed

        parallel = Parallel(
            n_jobs=max(1, min(self.count, len(items))),
            backend="loky" if processes else "threading",
            return_as="generator",
        )
        # BLAS's limit is process-wide, so one task's exit must not lift it under another.
        with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
            yield from parallel(delayed(task)(item) for item in items)


def _on_one_core(work: Callable[[Item], Done], item: Item) -> Done:
    """A threaded BLAS adds in another order, which would make results depend on `jobs`."""
    with _thread_pools(len(sys.modules)).limit(limits=1):
        return work(item)


@lru_cache(1)
def _thread_pools(imported_modules: int) -> Any:
    """Finding them takes milliseconds, so it is done again only after an import."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
