"""The gates of `groups`, on each target's folds."""

from msgspec import structs

from shiftaudit.gates import groups
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.logo import Generalisation, Logo, for_each_target
from shiftaudit.results.record import Gate
from shiftaudit.runtime.errors import InputError, listing


def judge(result: Logo, baseline: Logo | None, options: LogoOptions) -> list[Gate]:
    if result.basis == "folds only":
        return []
    earlier = {} if baseline is None else _earlier(result, baseline)
    gates = []
    each_own = for_each_target(options, [_columns(target) for target in result.targets])
    for target, own in zip(result.targets, each_own, strict=True):
        for gate in groups.judge(target, earlier.get(_columns(target)), own):
            several = len(result.targets) > 1
            name = f"{gate.name} ({target.column})" if several else gate.name
            gates.append(structs.replace(gate, name=name))
    return gates


def _earlier(result: Logo, baseline: Logo) -> dict[frozenset[str], Generalisation]:
    if baseline.basis not in ("refitted", "vouched"):
        raise InputError(
            f"The baseline has no held-out scores to compare with ({baseline.basis}). "
            "Make a new one with --model or --out-of-fold."
        )
    earlier = {_columns(target): target for target in baseline.targets}
    if earlier.keys() != set(map(_columns, result.targets)):
        was, now = (listing(t.column for t in each.targets) for each in (baseline, result))
        raise InputError(
            f"The baseline holds out {was}, and this run {now}. "
            "Run with the same --target, or make a new baseline."
        )
    return earlier


def _columns(target: Generalisation) -> frozenset[str]:
    return frozenset(column for grouping in target.groupings for column in grouping)
