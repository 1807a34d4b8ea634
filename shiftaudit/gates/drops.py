"""Gates that hold the groups to an earlier result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from shiftaudit.gates.common import (
    BASELINE_REMEDY,
    Field,
    Judged,
    exceeds,
    require_direction,
    require_reachable,
    some,
    verdict,
)
from shiftaudit.options.gating import DropOptions
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.record import Gate
from shiftaudit.results.scores import Grouped, Identity, Scale, identity, key_text
from shiftaudit.results.wording import distinctly, number, p_value
from shiftaudit.runtime.errors import InputError, listing

#: The chance that `--beyond-noise` fails a run in which no group has changed.
ALPHA = 0.05


@dataclass(frozen=True, slots=True)
class _Change:
    now: Judged
    #: The same group in the baseline; for a new group, the baseline's worst.
    before: Judged
    is_new: bool
    #: One-sided, and corrected for the number of groups.
    p: float

    @property
    def is_real(self) -> bool:
        return self.p <= ALPHA


def drop_gates(
    now: Grouped,
    before: Grouped,
    options: DropOptions,
    p_values: Mapping[Identity, float] | None = None,
    baseline: str = "the baseline",
) -> list[Gate]:
    """The worst-group gate, and the per-group one if it was asked for.

    `p_values` replaces the unpaired tests, for results that were measured on the same rows.
    """
    metric, scale = now.primary, now.scales[now.primary]
    before = _named_alike(before, now)
    _require_comparable(now, before)
    require_direction("A gate on a drop", metric, scale)
    limits = {"max-drop": options.max_drop or 0.0}
    if options.max_group_drop is not None:
        limits["max-group-drop"] = options.max_group_drop
    for name, allowed in limits.items():
        require_reachable(f"--{name}", allowed, metric, scale)

    field = Field.of(now)
    earlier, problems, remark = _earlier(now, before, options, baseline)
    problems = [*field.problems, *problems]
    if not (field.groups and earlier):
        return [verdict(name, problems, "") for name in limits]
    is_clustered = isinstance(options, ScoreOptions) and options.cluster
    sizes = (group.score.n_effective or math.inf for group in field.groups)
    if options.beyond_noise and is_clustered and max(sizes) <= 1:
        problems.append(
            "Every group is a single cluster, so --beyond-noise would excuse any drop. "
            "Leave it out, or use smaller clusters."
        )
    changes = _changes(field.groups, earlier, scale, p_values)
    new = [key_text(change.now.key) for change in changes if change.is_new]
    remark += f" New, and held to the worst of {baseline}: {some(new)}." if new else ""

    gates = []
    for name, allowed in limits.items():
        reference = earlier[0] if name == "max-drop" else None
        failed, text = _judge(changes, reference, allowed, options.beyond_noise, metric)
        if failed and name == "max-drop" and options.max_drop is None:
            text += " To allow a drop, set --max-drop."
        text += remark
        gates.append(verdict(name, [*([text] if failed else []), *problems], text))
    return gates


def _named_alike(before: Grouped, now: Grouped) -> Grouped:
    """A header's letter case may have changed since the baseline was made."""
    columns = {column for grouping in now.groupings for column in grouping}
    if all(columns.issuperset(grouping) for grouping in before.groupings):
        return before
    folded = {column.casefold(): column for column in columns}

    def name(column: str) -> str:
        return column if column in columns else folded.get(column.casefold(), column)

    groups = [replace(g, key={name(c): value for c, value in g.key.items()}) for g in before.groups]
    return replace(before, groups=groups, groupings=[list(map(name, g)) for g in before.groupings])


def _require_comparable(now: Grouped, before: Grouped) -> None:
    if before.primary != now.primary or before.scales.get(now.primary) != now.scales[now.primary]:
        raise InputError(
            f"The baseline's primary metric is {before.primary}, and this run's is {now.primary}"
            f"{' on another scale' if before.primary == now.primary else ''}. {BASELINE_REMEDY}"
        )
    if set(map(frozenset, before.groupings)) != set(map(frozenset, now.groupings)):
        was, is_now = (listing(map(",".join, each.groupings)) for each in (before, now))
        raise InputError(
            f"The baseline is grouped by {was}, and this run by {is_now}. {BASELINE_REMEDY}"
        )
    if any(now.primary not in group.metrics for group in before.groups):
        raise InputError(f"The baseline is damaged: a group lacks {now.primary}. Make a new one.")


def _earlier(
    now: Grouped, before: Grouped, options: DropOptions, baseline: str
) -> tuple[Sequence[Judged], list[str], str]:
    """The baseline's groups under today's exclusions, worst first; what is amiss; a remark."""
    columns = {column for grouping in now.groupings for column in grouping}
    exclusions = Exclusions.of(options, columns)
    today = {identity(group.key): group for group in now.groups}
    kept, lost, lapsed = [], [], []
    for group in before.groups:
        successor = today.get(identity(group.key))
        if exclusions.reason(group.key, group, now.primary, before.runs):
            continue
        if successor is None:
            lost.append(key_text(group.key))
        if successor is None or successor.excluded is None:
            kept.append(group)
        else:
            lapsed.append(f"{key_text(group.key)} ({successor.excluded})")
    earlier, problems = Field.of(before, kept).groups, []
    if lost:
        problems.append(
            f"In {baseline} but missing from this run: {some(lost)}. "
            "If a group is retired, name it with --ignore-group."
        )
    if not earlier:
        problems.append(f"No group of {baseline} is left to compare with.")
    return earlier, problems, f" No longer judged: {some(lapsed)}." if lapsed else ""


def _changes(
    groups: Sequence[Judged],
    earlier: Sequence[Judged],
    scale: Scale,
    p_values: Mapping[Identity, float] | None,
) -> list[_Change]:
    by_key = {identity(group.key): group for group in earlier}
    keys = [identity(group.key) for group in groups]
    pairs = [(now, by_key.get(key, earlier[0])) for now, key in zip(groups, keys, strict=True)]
    paired = p_values or {}
    # A group with no earlier score has nothing to be paired with.
    found = [1.0] * len(keys) if paired.keys() >= set(keys) else _unpaired(pairs, scale)
    return [
        _Change(now, before, key not in by_key, paired.get(key, p))
        for (now, before), key, p in zip(pairs, keys, found, strict=True)
    ]


def _unpaired(pairs: Sequence[tuple[Judged, Judged]], scale: Scale) -> list[float]:
    import numpy as np

    from shiftaudit.stats.differences import one_sided_p_values
    from shiftaudit.stats.multiplicity import holm

    drops = np.array([now.badness - before.badness for now, before in pairs])
    margins = np.array(
        [[now.margin(scale, True), before.margin(scale, False)] for now, before in pairs]
    )
    dfs = np.array([[group.score.df or math.inf for group in pair] for pair in pairs])
    adjusted: list[float] = holm(one_sided_p_values(drops, margins.T, dfs.T)).tolist()
    return adjusted


def _judge(
    changes: Sequence[_Change],
    reference: Judged | None,
    allowed: float,
    beyond_noise: bool,
    metric: str,
) -> tuple[bool, str]:
    """Each group is held to `reference`, or without one to its own earlier score."""

    def held_to(change: _Change) -> Judged:
        return reference or change.before

    def drop(change: _Change) -> float:
        return change.now.badness - held_to(change).badness

    ordered = sorted(changes, key=drop, reverse=True)
    over = [c for c in ordered if exceeds(c.now.badness, held_to(c).badness + allowed)]
    failing = [change for change in over if change.is_real or not beyond_noise]
    shown = (failing or ordered)[0]
    now, before = shown.now, held_to(shown)
    is_now, was = distinctly(now.value, before.value)
    if reference is None or before.key == now.key:
        subject = f"{key_text(now.key)} went from {metric} {was} to {is_now}"
    else:
        subject = (
            f"The worst {metric} went from {was} ({key_text(before.key)}) "
            f"to {is_now} ({key_text(now.key)})"
        )
    if not exceeds(now.badness, before.badness):
        return False, f"{subject}: no worse." if reference else "No group is any worse."
    size, limit = distinctly(drop(shown), allowed)
    text = f"{subject}: worse by {size}, and {limit} is allowed."
    if over:
        noise = "That is more than sampling noise" if shown.is_real else "Noise could explain it"
        excused = "" if failing else ", so --beyond-noise lets it pass"
        text += f" {noise} ({p_value(shown.p)}){excused}."
    if others := [f"{key_text(c.now.key)} by {number(drop(c))}" for c in failing[1:]]:
        text += f" Also worse: {some(others)}."
    return bool(failing), text
