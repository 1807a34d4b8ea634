"""The gates of `groups`, on each target's folds."""

from msgspec import structs

from shiftaudit.gates import groups
from shiftaudit.gates.drops import folded, require_same_groupings
from shiftaudit.options.logo import LogoOptions
from shiftaudit.results.logo import Generalisation, Logo, for_each_target
from shiftaudit.results.record import Gate
from shiftaudit.runtime.errors import InputError


def judge(result: Logo, baseline: Logo | None, options: LogoOptions) -> list[Gate]:
    if result.basis == "folds only":
        return []
    if baseline is not None:
        _require_comparable(result, baseline)
    gates = []
    each_own = for_each_target(options, [target.groupings[0] for target in result.targets])
    for target, own in zip(result.targets, each_own, strict=True):
        earlier = None if baseline is None else _counterpart(target, baseline)
        for gate in groups.judge(target, earlier, own):
            several = len(result.targets) > 1
            name = f"{gate.name} ({target.column})" if several else gate.name
            gates.append(structs.replace(gate, name=name))
    return gates


def _require_comparable(result: Logo, baseline: Logo) -> None:
    if baseline.basis not in ("refitted", "vouched"):
        raise InputError(
            f"The baseline has no held-out scores to compare with ({baseline.basis}). "
            "Make a new one with --model or --out-of-fold."
        )
    require_same_groupings(*([t.groupings[0] for t in each.targets] for each in (result, baseline)))


def _counterpart(target: Generalisation, baseline: Logo) -> Generalisation:
    """The target of the same columns, in another letter case only if there is no exact match."""
    columns = target.groupings[0]
    alike = [each for each in baseline.targets if folded(each.groupings[0]) == folded(columns)]
    return max(alike, key=lambda each: len(set(each.groupings[0]) & set(columns)))
