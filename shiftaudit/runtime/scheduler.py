"""The parallel map on a Dask cluster that the user already runs."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from shiftaudit.runtime.errors import InputError

Item = TypeVar("Item")
Done = TypeVar("Done")

CONNECT_SECONDS = 4


def map_on_scheduler(
    address: str, work: Callable[[Item], Done], items: Iterable[Item]
) -> Iterator[Done]:
    """Results in order. The scheduler runs again whatever a lost worker was doing."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. Install it with: pip install 'shiftaudit[dask]'"
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        # A task's result, unlike scattered data, is rebuilt if the worker holding it dies.
        shared = client.submit(_unwrap, [work], pure=False)
        window = 4 * max(1, sum(client.nthreads().values()))
        pending: deque[Any] = deque()
        for item in items:
            pending.append(client.submit(_apply, shared, item, pure=False))
            if len(pending) > window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _unwrap(box: list[Item]) -> Item:
    return box[0]


def _apply(work: Callable[[Item], Done], item: Item) -> Done:
    return work(item)
