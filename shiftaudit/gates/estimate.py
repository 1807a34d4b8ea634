"""The gates of `estimate`: every estimate that the data leave standing must pass."""

from shiftaudit.gates.common import verdict
from shiftaudit.gates.limits import find_limit, limit_gates
from shiftaudit.options.estimate import EstimateOptions
from shiftaudit.results.estimate import Estimation
from shiftaudit.results.record import Gate
from shiftaudit.results.scores import Grouped


def judge(result: Estimation, baseline: Estimation | None, options: EstimateOptions) -> list[Gate]:
    any_one = result.estimates.covariate.by_group
    limit = find_limit(options, any_one.primary, any_one.scale)
    if limit is None:
        return []
    estimates = result.estimates.by_name
    judged = [
        (gate, name, _badness(estimate.by_group))
        for name, estimate in estimates.items()
        if estimate.stands
        for gate in limit_gates(estimate.by_group, options)
    ]
    reasons = [
        f"{name.capitalize()} shift gives no number: {each.reason}."
        for name, each in estimates.items()
        if not each.stands
    ]
    if not judged:
        return [verdict(limit.name, ["No estimate is left to judge.", *reasons], "")]
    gate, name, _ = max(judged, key=lambda each: (not each[0].passed, each[2]))
    reason = " ".join([f"Under {name} shift: {gate.reason}", *(reasons if gate.passed else ())])
    return [Gate(name=gate.name, passed=gate.passed, reason=reason)]


def _badness(grouped: Grouped) -> float:
    value = grouped.worst[grouped.primary].value
    return float("-inf") if value is None else grouped.scale.badness(value)
