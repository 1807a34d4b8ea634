"""All the gates on a set of groups."""

from shiftaudit.gates.drops import drop_gates
from shiftaudit.gates.limits import limit_gates
from shiftaudit.options.gating import GateOptions
from shiftaudit.results.record import Gate
from shiftaudit.results.scores import Grouped


def judge(result: Grouped, baseline: Grouped | None, options: GateOptions) -> list[Gate]:
    drops = [] if baseline is None else drop_gates(result, baseline, options)
    return [*limit_gates(result, options), *drops]
