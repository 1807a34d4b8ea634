"""Reading a file once for several audits."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, cast

import pyarrow as pa

from shiftaudit.runtime.parallel import Workers
from shiftaudit.tables.readers.base import Block, Pending, Reader

Made = TypeVar("Made")

#: A file that decodes to more than this is streamed afresh for each audit.
_KEPT_BYTES = 2**30

_shared: ContextVar[dict[Hashable, object] | None] = ContextVar("shared", default=None)


@contextmanager
def shared_reads() -> Iterator[None]:
    """Within this block, opening a file again reuses the columns that were decoded before."""
    token = _shared.set({})
    try:
        yield
    finally:
        _shared.reset(token)


def shared(key: Hashable, make: Callable[[], Made]) -> Made:
    """What `make` gives; under `shared_reads`, made once for each key."""
    made = _shared.get()
    if made is None:
        return make()
    if key not in made:
        made[key] = make()
    return cast(Made, made[key])


def keeping(reader: Reader, workers: Workers) -> Reader:
    """Under `shared_reads`, the one reader of these rows, which keeps what it decodes."""
    if _shared.get() is None:
        return reader
    return shared(reader.identity, partial(_Keeper, reader, workers))


class _Keeper(Reader):
    def __init__(self, reader: Reader, workers: Workers) -> None:
        super().__init__(reader.name, reader.header)
        self.notes = reader.notes
        self.decimal_mark, self.categorical = reader.decimal_mark, reader.categorical
        self._reader, self._workers, self._too_large = reader, workers, False
        self._columns: dict[int, list[pa.ChunkedArray]] = {}
        self._blocks: list[tuple[Block, float]] = []

    def __getstate__(self) -> dict[str, Any]:
        """What is kept stays on this machine."""
        return vars(self) | {"_columns": {}, "_blocks": [], "_too_large": True}

    def blocks(self, indices: Sequence[int]) -> Iterator[Pending]:
        wanted = (indices or [0]) if self._reader.columnar else range(len(self.header))
        lacking = [index for index in wanted if index not in self._columns]
        if lacking and not self._too_large:
            self._keep(lacking)
        if lacking and self._too_large:
            yield from self._reader.blocks(indices)
            return
        for number, (block, share) in enumerate(self._blocks):
            columns = [self._columns[index][number] for index in indices]
            yield Pending(partial(replace, block, columns=columns), share)

    def _keep(self, indices: list[int]) -> None:
        size = sum(chunk.nbytes for chunks in self._columns.values() for chunk in chunks)
        loaded = []
        for block, share in self._workers.stream(_loaded, self._reader.blocks(indices)):
            loaded.append((block, share))
            size += sum(column.nbytes for column in block.columns)
            if size > _KEPT_BYTES:
                self._too_large = True
                return
        for place, index in enumerate(indices):
            self._columns[index] = [block.columns[place] for block, _ in loaded]
        self._blocks = [(replace(block, columns=()), share) for block, share in loaded]


def _loaded(pending: Pending) -> tuple[Block, float]:
    return pending.load(), pending.share
