"""Gates that hold the groups to an earlier result."""

import math
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from shiftaudit.gates.changes import Changes
from shiftaudit.gates.common import (
    BASELINE_REMEDY,
    Field,
    Judged,
    require_reachable,
    some,
    verdict,
)
from shiftaudit.options.gating import DropOptions
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.results.exclusions import Exclusions
from shiftaudit.results.record import Gate
from shiftaudit.results.scores import Grouped, Identity, Key, Scale, identity, key_text
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing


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
    metric, scale = now.primary, now.scale
    before = _named_alike(before, now)
    _require_comparable(now, before)
    limits = drop_limits(options, metric, scale)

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
    changes = Changes(
        now=field.groups,
        earlier=earlier,
        metric=metric,
        scale=scale,
        beyond_noise=options.beyond_noise,
        paired=p_values or {},
    )
    remark += changes.remark_on_new(baseline) + _shrinkage(now, before, baseline)
    gates = []
    for name, allowed in limits.items():
        failed, text = (changes.of_worst if name == "max-drop" else changes.of_each)(allowed)
        if failed and name == "max-drop" and options.max_drop is None:
            text += " To allow a drop, set --max-drop."
        if not failed and "max-group-drop" not in limits:
            text += _unheld(changes, allowed)
        text += remark
        gates.append(verdict(name, [*([text] if failed else []), *problems], text))
    return gates


def _unheld(changes: Changes, allowed: float) -> str:
    """A group that fell, but not under the worst, passes; it should not pass unseen."""
    fallen = changes.real_drops(allowed)
    return fallen and f" But {fallen}. To fail on that too, set --max-group-drop."


def _shrinkage(now: Grouped, before: Grouped, baseline: str) -> str:
    """A table that was cut short can pass on the rows that are left."""
    rows, earlier = now.overall.n, before.overall.n
    return f" This run has {rows:,} rows, and {baseline} {earlier:,}." * (rows < 0.8 * earlier)


def drop_limits(options: DropOptions, metric: str, scale: Scale) -> dict[str, float]:
    """The drop that each gate allows, once it is known to suit the metric."""
    scale.require_direction(metric, "A gate on a drop")
    limits = {"max-drop": options.max_drop or 0.0}
    if options.max_group_drop is not None:
        limits["max-group-drop"] = options.max_group_drop
    for name, allowed in limits.items():
        require_reachable(f"--{name}", allowed, metric, scale)
    return limits


def require_same_metric(metric: str, scale: Scale, before: str, its_scale: Scale | None) -> None:
    if (before, its_scale) != (metric, scale):
        raise InputError(
            f"The baseline's primary metric is {before}, and this run's is {metric}"
            f"{' on another scale' if before == metric else ''}. {BASELINE_REMEDY}"
        )


def require_same_groupings(now: Sequence[Sequence[str]], before: Sequence[Sequence[str]]) -> None:
    """Neither their order nor their letter case matters."""
    first, second = (sorted(map(folded, set(map(frozenset, each)))) for each in (now, before))
    if first != second:
        was, is_now = (listing(map(",".join, each)) or "nothing" for each in (before, now))
        raise InputError(
            f"The baseline is grouped by {was}, and this run by {is_now}. {BASELINE_REMEDY}"
        )


def folded(columns: Iterable[str]) -> list[str]:
    return sorted(column.strip().casefold() for column in set(columns))


def named_like(key: Key, now: Grouped) -> Key:
    """A header's letter case may have changed since the baseline was made."""
    return {_column_like(column, now): value for column, value in key.items()}


def _column_like(column: str, now: Grouped) -> str:
    columns = [each for grouping in now.groupings for each in grouping]
    alike = (each for each in columns if each.casefold() == column.casefold())
    return column if column in columns else next(alike, column)


def _named_alike(before: Grouped, now: Grouped) -> Grouped:
    groupings = [[_column_like(column, now) for column in each] for each in before.groupings]
    if groupings == before.groupings:
        return before
    groups = [replace(group, key=named_like(group.key, now)) for group in before.groups]
    return replace(before, groups=groups, groupings=groupings)


def _require_comparable(now: Grouped, before: Grouped) -> None:
    require_same_metric(now.primary, now.scale, before.primary, before.scales.get(before.primary))
    require_same_groupings(now.groupings, before.groupings)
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
