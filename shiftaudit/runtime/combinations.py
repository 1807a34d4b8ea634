"""The distinct combinations of several integer keys, and sums over them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints

_LARGEST_KEY = 2**62


class Combinations:
    """The combinations of `keys` that occur, in sorted order."""

    def __init__(self, keys: Sequence[Ints]) -> None:
        combined: Array = keys[0].astype(np.intp)
        self._slots = int(keys[0].max(initial=0)) + 1
        # How to get the keys back: each step's radix, and the table that renumbered before it.
        steps: list[tuple[int, Ints | None]] = []
        for key in keys[1:]:
            size, renumbered = int(key.max(initial=0)) + 1, None
            if self._slots * size > _LARGEST_KEY:
                renumbered, combined = _distinct(combined)
                self._slots = len(renumbered)
            combined *= size
            combined += key
            self._slots *= size
            steps.append((size, renumbered))
        self._used: Ints | slice
        present: Ints
        # Counting into every possible cell beats sorting while there are not too many of them.
        if self._slots <= max(4 * len(combined), 4096):
            self._slot_of_row = combined
            rows = np.bincount(combined, minlength=self._slots)
            self._used = present = np.flatnonzero(rows)
            self.rows: Ints = rows[present]
        else:
            present, self._slot_of_row = _distinct(combined)
            self.rows = np.bincount(self._slot_of_row)
            self._slots, self._used = len(present), slice(None)
        self.count = len(present)
        self.keys: list[Ints] = []
        for size, earlier in reversed(steps):
            present, last = np.divmod(present, size)
            present = present if earlier is None else earlier[present]
            self.keys.insert(0, last)
        self.keys.insert(0, present)

    @cached_property
    def codes(self) -> Ints:
        """Each row's cell."""
        if self.count == self._slots:
            return self._slot_of_row
        code_of_slot = np.zeros(self._slots, np.intp)
        code_of_slot[self._used] = np.arange(self.count)
        return code_of_slot[self._slot_of_row]

    def sum(self, values: Floats | None) -> Floats:
        """The total of `values` in each cell; `None` stands for ones."""
        if values is None:
            return self.rows.astype(float)
        totals = np.bincount(self._slot_of_row, values, minlength=self._slots)
        return totals[self._used].astype(float, copy=False)


def stable_order(codes: Ints, count: int) -> Ints:
    """A stable argsort of codes under `count`.

    Sorting them with their positions attached is several times quicker, where both fit one integer.
    """
    shift = len(codes).bit_length()
    if count << shift > 2**64:
        return np.argsort(codes, kind="stable")
    kind = np.uint32 if count << shift <= 2**32 else np.uint64
    tagged: Array = codes.astype(kind)
    tagged <<= shift
    tagged += np.arange(len(codes), dtype=kind)
    tagged.sort()
    tagged &= 2**shift - 1
    return tagged.astype(np.intp)


def _distinct(keys: Array) -> tuple[Array, Array]:
    """`np.unique` with its inverse, which spends most of its time on an argsort."""
    order = stable_order(keys, int(keys.max()) + 1)
    ordered = keys.take(order)
    begins = np.append(True, ordered[1:] != ordered[:-1])
    inverse = np.empty(len(keys), np.intp)
    inverse[order] = np.cumsum(begins) - 1
    return ordered[begins], inverse
