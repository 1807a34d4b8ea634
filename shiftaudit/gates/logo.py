"""The gates of `groups`, on each target's folds."""

from msgspec import structs

from shiftaudit.gates import groups
from shiftaudit.gates.drops import require_same_groupings
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.logo import Generalisation, Logo, for_each_target
from shiftaudit.results.record import Gate
from shiftaudit.runtime.errors import InputError


def judge(result: Logo, baseline: Logo | None, options: LogoOptions) -> list[Gate]:
    if result.basis == "folds only":
        return []
    earlier = {} if baseline is None else _earlier(result, baseline)
    gates = []
    each_own = for_each_target(options, [target.groupings[0] for target in result.targets])
    for target, own in zip(result.targets, each_own, strict=True):
        for gate in groups.judge(target, earlier.get(_folded(target)), own):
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
    require_same_groupings(*([t.groupings[0] for t in each.targets] for each in (result, baseline)))
    return {_folded(target): target for target in baseline.targets}


def _folded(target: Generalisation) -> frozenset[str]:
    return frozenset(map(str.casefold, target.groupings[0]))
