"""The gates of `groups`, on each model but the baseline."""

from msgspec.structs import replace

from shiftaudit.gates.drops import drop_gates
from shiftaudit.gates.limits import limit_gates
from shiftaudit.options.compare import CompareOptions
from shiftaudit.results.compare import Comparison
from shiftaudit.results.record import Gate
from shiftaudit.results.scores import identity


def judge(result: Comparison, earlier: Comparison | None, options: CompareOptions) -> list[Gate]:
    """Drops are judged only on request, as most comparisons are made to choose a model."""
    first, gates = result.first, []
    on_drops = options.beyond_noise or {options.max_drop, options.max_group_drop} != {None}
    for model in result.models:
        if model.changes is None:
            continue
        own = limit_gates(model, options)
        if on_drops:
            p_values = {
                identity(change.key): p
                for change in model.changes.groups
                if (p := change.differences[model.primary].p_worse) is not None
            }
            own += drop_gates(model, first, options, p_values, f"the baseline {first.name}")
        gates += [replace(gate, name=f"{gate.name} ({model.name})") for gate in own]
    return gates
