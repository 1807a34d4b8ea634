"""What one run hands to the next, and the checks that the two belong together."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from shiftaudit.audits.drift.gathering import Gathered
from shiftaudit.audits.drift.holding import stored_rows
from shiftaudit.audits.drift.state import AFRESH, State
from shiftaudit.audits.drift.summarising import Summarised
from shiftaudit.models.base import Model
from shiftaudit.options.drift import DriftOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing

#: The options that shape a summary. The monitor's own may change from run to run.
_FIXED = (
    *("batch", "time", "every", "batch_size", "reference_batches", "features", "exclude"),
    *("label", "pred", "score", "metric", "task", "positive", "threshold", "weight", "cluster"),
    *("by", "bins", "min_size", "ignore_group", "missing_pred", "seed"),
)


def fixed_settings(options: DriftOptions, model: Model | None) -> dict[str, Any]:
    given = {name: getattr(options, name) for name in _FIXED} | {"model": model and model.name}
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in given.items()
        if value not in (None, ())
    }


def check_settings(state: State, settings: dict[str, Any]) -> None:
    def shown(name: str, source: dict[str, Any]) -> str:
        flag, value = f"--{name.replace('_', '-')}", source.get(name)
        values = value if isinstance(value, list) else [value]
        return f"no {flag}" if value is None else " ".join(f"{flag} {each}" for each in values)

    for name in state.settings | settings if state.batches else ():
        if state.settings.get(name) != settings.get(name):
            raise InputError(
                f"The state was made with {shown(name, state.settings)}, and this run has "
                f"{shown(name, settings)}. Repeat the earlier options. {AFRESH}"
            )


def check_streams(state: State, summarised: Summarised) -> None:
    names = _stream_names(summarised)
    if state.features is not None and names != state.streams:
        columns = {name.rpartition(": ")[0] for name in set(names) ^ set(state.streams)}
        raise InputError(
            "This run would not watch what the state has watched: they differ in "
            f"{listing(sorted(columns))}. Give the same columns as before. {AFRESH}"
        )
    before, now = state.scoring, summarised.scoring
    if before and now and (before.primary, before.keys) != (now.primary, now.keys):
        raise InputError(
            f"The state has watched {before.primary}, and this run would watch {now.primary} or "
            f"other groups. {AFRESH}"
        )


def _stream_names(summarised: Summarised) -> list[str]:
    return [f"{stream.column}: {stream.aspect}" for stream in summarised.streams.streams]


def next_state(
    state: State, settings: dict[str, Any], gathered: Gathered, summarised: Summarised | None
) -> State:
    feed = gathered.feed
    batches = [feed.seen[label] for label in (*gathered.reference_labels, *gathered.watched)]
    if batches == state.batches and not (summarised and summarised.summaries):
        return state
    assert gathered.prints is not None
    last = batches[-1].label
    last_rows = gathered.table.take(feed.rows[last]) if gathered.watched else None
    state = replace(
        state,
        settings=settings,
        batches=batches,
        reference_rows=stored_rows(gathered.table.take(np.concatenate(gathered.reference))),
        reference_sizes=[len(rows) for rows in gathered.reference],
        reference_digest=gathered.reference_digest,
        last_rows=b"" if last_rows is None else stored_rows(last_rows),
        last_hashes=gathered.prints.inputs[feed.rows[last]].astype("<u8").tobytes(),
        last_time=feed.latest.get(last),
    )
    if summarised is None:
        return state
    return replace(
        state,
        features=summarised.features,
        streams=_stream_names(summarised),
        scoring=summarised.scoring,
        batches=[replace(b, summary=summarised.summaries.get(b.label, b.summary)) for b in batches],
    )
