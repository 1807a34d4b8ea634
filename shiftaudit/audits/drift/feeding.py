"""Fits newly read batches in among those that a state has seen, so that no row counts twice."""

from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from shiftaudit.audits.drift.holding import digest, scrambled
from shiftaudit.audits.drift.state import AFRESH, Piece, Seen, State
from shiftaudit.audits.streams.batching import Batches, Cutter
from shiftaudit.runtime.arrays import Array, Bools, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import counted, listing
from shiftaudit.tables.succession import sorted_labels

_SEEN, _LATE = "already in the state", "in a batch that the state has closed"
_WITNESSES, _FEWEST_WITNESSES = 32, 10
#: Where fewer of a batch's rows differ from each other, any other batch may hold its witnesses too.
_DISTINCT_SHARE = 0.9


@dataclass(frozen=True, slots=True)
class Prints:
    """A hash for each row of the stacked table: of its inputs, and of its label (0 for none)."""

    inputs: Array
    labels: Array


@dataclass(slots=True)
class Feed:
    """Every batch so far. One whose rows are at hand and has no summary is yet to be summarised."""

    seen: dict[str, Seen]
    #: Places in the stacked table.
    rows: dict[str, Ints]
    left_out: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: The latest --time in each batch that may still grow.
    latest: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, batches: Batches, offset: int) -> "Feed":
        """For a run without a state, which need not recognise any row."""
        rows = {name: batches.rows_of(index) + offset for index, name in enumerate(batches.labels)}
        seen = {name: Seen(label=name, pieces=[Piece(len(rows[name]), 0)]) for name in rows}
        return cls(seen, rows)

    def ordered(self) -> list[str]:
        return sorted_labels(list(self.seen)) or list(self.seen)


class Feeder:
    def __init__(
        self, state: State, cutter: Cutter, held: dict[str, Ints], prints: Prints, fits: bool
    ) -> None:
        """`held` are the rows that the state kept. `fits` is whether a model learns from them."""
        self._cutter, self._prints, self._held = cutter, prints, held
        self._feed = Feed({batch.label: batch for batch in state.batches}, dict(held))
        # Once later batches have been measured against the reference, it cannot grow.
        self._growing = list(held) if state.features is None else list(held)[-1:]
        # Nor can its labels, where that would change the model under watch.
        self._fixed = list(held)[:-1] if fits and state.features is not None else []
        self._last_hashes = np.frombuffer(state.last_hashes, "<u8")
        if state.batches and state.last_time is not None:
            self._feed.latest[state.batches[-1].label] = state.last_time

    def feed(self, batches: Batches, offset: int) -> Feed:
        """`offset` is where the new table begins in the stacked one."""
        size, earlier = self._cutter.size, 0
        if size:
            earlier = self._position(batches.order + offset, size)
            batches = self._cutter.by_size(batches, earlier)
        for index, label in enumerate(batches.labels):
            rows = batches.rows_of(index) + offset
            start = earlier % size if size and not index else 0
            times = None if batches.times is None else batches.times[batches.bounds[index] :]
            self._take(label, rows, start, None if times is None else times[: len(rows)])
        if self._feed.left_out.get(_LATE) == len(batches.order):
            raise InputError(
                "None of these rows can be watched, as the state has other rows for "
                f"{listing(batches.labels)} and has moved on. To add labels, give all of a "
                f"batch's rows again. {AFRESH}"
            )
        return self._feed

    def _hashes(self, rows: Ints, start: int) -> Array:
        """Batches cut by size have no name of their own, so there a row's place counts too."""
        hashes: Array = self._prints.inputs[rows]
        if not self._cutter.size:
            return hashes
        return scrambled(hashes + np.arange(start, start + len(rows), dtype=np.uint64))

    def _position(self, rows: Ints, size: int) -> int:
        """How many rows came before these: all so far, unless they begin with some of those."""
        position = 0
        for batch in self._feed.seen.values():
            for piece in batch.pieces:
                head = rows[: piece.rows]
                if Piece(len(head), digest(self._hashes(head, position % size))) == piece:
                    return position
                position += piece.rows
        return position

    def _take(self, label: str, rows: Ints, start: int, times: Array | None) -> None:
        feed = self._feed
        before = feed.seen.get(label) or Seen(label=label, pieces=[])
        if self._has_grown_since_closing(before, rows):
            self._reopen(before, rows)
            return
        hashes = self._hashes(rows, start)
        repeated, last_piece = _repeated(before.pieces, hashes)
        if repeated < before.rows and label in self._held and not self._cutter.size:
            # A file that has grown need not have its old rows first.
            order = np.argsort(~_among(hashes, self._known_hashes(label)), kind="stable")
            if (found := _repeated(before.pieces, hashes[order]))[0] > repeated:
                (repeated, last_piece), rows, hashes = found, rows[order], hashes[order]
                times = None if times is None else times[order]
        if repeated == before.rows and repeated and label not in self._fixed:
            self._relabel(before, rows[:repeated])
        fresh = np.arange(len(rows)) >= repeated
        if before.pieces and fresh.any() and not (label in self._growing and last_piece):
            self._refuse_or_skip(before, int(fresh.sum()))
            fresh[:] = False
        elif times is not None and label in feed.latest:
            if (times.astype(float) < feed.latest[label]).any():
                fresh &= ~_among(hashes, self._last_hashes)
            repeated = len(rows) - int(fresh.sum())
        self._leave_out(_SEEN, repeated)
        if not fresh.any():
            return
        feed.rows[label] = np.concatenate([feed.rows.get(label, rows[:0]), rows[fresh]])
        piece = Piece(int(fresh.sum()), digest(hashes[fresh]))
        self._extend(before, piece, remark=bool(before.pieces and self._cutter.batch))
        if times is not None:
            feed.latest[label] = max(
                float(times.astype(float).max()), feed.latest.get(label, -np.inf)
            )

    def _known_hashes(self, label: str) -> Array:
        is_last = label == next(reversed(self._held))
        return self._last_hashes if is_last else self._prints.inputs[self._held[label]]

    def _has_grown_since_closing(self, before: Seen, rows: Ints) -> bool:
        """Whether these are all the rows and labels of a batch that is not held, and more."""
        if self._cutter.size or before.label in self._held or len(rows) <= before.rows:
            return False
        witnesses = np.unique(np.frombuffer(before.witnesses, "<u8"))
        hashes = self._prints.inputs[rows]
        return (
            len(witnesses) >= _FEWEST_WITNESSES
            and bool(np.isin(witnesses, hashes).all())
            and len(np.unique(hashes)) >= _DISTINCT_SHARE * len(rows)
            and self._labels(rows)[0] >= before.labelled
        )

    def _reopen(self, before: Seen, rows: Ints) -> None:
        """Which rows are the late ones is not known, but their number and their digest are."""
        known = sum(piece.digest for piece in before.pieces)
        late = Piece(len(rows) - before.rows, (digest(self._prints.inputs[rows]) - known) % 2**64)
        self._leave_out(_SEEN, before.rows)
        self._feed.rows[before.label] = rows
        self._extend(before, late, remark=True)

    def _extend(self, before: Seen, piece: Piece, *, remark: bool) -> None:
        if remark:
            self._feed.notes.append(
                f"Batch {before.label!r} had {counted(before.rows, 'row')} in the state, "
                f"and gained {piece.rows:,}."
            )
        self._record(replace(before, pieces=[*before.pieces, piece]))

    def _relabel(self, before: Seen, rows: Ints) -> None:
        """The same rows again are worth a second look if labels have arrived or been corrected."""
        labelled, label_digest = self._labels(rows)
        if labelled >= before.labelled and label_digest != before.label_digest:
            self._feed.rows[before.label] = rows
            self._record(before)

    def _record(self, batch: Seen) -> None:
        rows = self._feed.rows[batch.label]
        labelled, label_digest = self._labels(rows)
        witnesses = np.sort(self._prints.inputs[rows])[:_WITNESSES].astype("<u8").tobytes()
        self._feed.seen[batch.label] = replace(
            batch, labelled=labelled, label_digest=label_digest, witnesses=witnesses, summary=None
        )

    def _labels(self, rows: Ints) -> tuple[int, int]:
        labels = self._prints.labels[rows]
        return int(np.count_nonzero(labels)), digest(labels * (self._prints.inputs[rows] | 1))

    def _refuse_or_skip(self, before: Seen, rows: int) -> None:
        if not self._cutter.every:
            raise InputError(
                f"The state has already seen batch {before.label!r}, with other rows. "
                f"Give new rows a new batch name. {AFRESH}"
            )
        self._leave_out(_LATE, rows)

    def _leave_out(self, reason: str, rows: int) -> None:
        if rows:
            self._feed.left_out[reason] = self._feed.left_out.get(reason, 0) + rows


def _among(hashes: Array, known: Array) -> Bools:
    """A row that is known twice accounts for its first two copies, and for no more."""
    order, known = np.argsort(hashes, kind="stable"), np.sort(known)
    ranked, found = hashes[order], np.empty(len(hashes), bool)
    copy = np.arange(len(ranked)) - ranked.searchsorted(ranked)
    found[order] = copy < known.searchsorted(ranked, "right") - known.searchsorted(ranked)
    return found


def _repeated(pieces: list[Piece], hashes: Array) -> tuple[int, bool]:
    """How many of the first rows are a run of known pieces, and whether what follows can be new."""
    sums = hashes.cumsum(dtype=np.uint64)
    longest, reaches_end = 0, True
    for first in range(len(pieces)):
        rows = total = 0
        for last, piece in enumerate(pieces[first:], first):
            rows, total = rows + piece.rows, (total + piece.digest) % 2**64
            if longest < rows <= len(sums) and int(sums[rows - 1]) == total:
                longest, reaches_end = rows, last == len(pieces) - 1
    return longest, reaches_end
