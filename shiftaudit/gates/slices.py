"""The gate on confirmed slices."""

from shiftaudit.gates.common import some, verdict
from shiftaudit.gates.limits import find_limit
from shiftaudit.options.slices import SlicesOptions
from shiftaudit.results.record import Gate
from shiftaudit.results.slices import Slices
from shiftaudit.results.wording import distinctly, interval


def judge(result: Slices, earlier: Slices | None, options: SlicesOptions) -> list[Gate]:
    """The whole table is judged too, or a model that is bad everywhere would pass."""
    metric, scale = result.primary, result.scales[result.primary]
    limit = find_limit(options, metric, scale)
    if limit is None:
        return []
    scores = {f"Slice {n}": each.metrics[metric] for n, each in enumerate(result.slices, 1)}
    rules = {name: f" ({each.rule})" for name, each in zip(scores, result.slices, strict=True)}
    scores["The whole table"] = result.overall.metrics[metric]
    values = {name: score.value for name, score in scores.items() if score.value is not None}
    if undefined := [name for name in scores if name not in values]:
        return [verdict(limit.name, [f"{undefined[0]} has no value of {metric}."], "")]
    worst, *others = sorted(values, key=lambda name: -scale.badness(values[name]))
    value, at = distinctly(values[worst], limit.at)
    found = f"{worst}{rules.get(worst, '')} has {metric} {value} (95%: {interval(scores[worst])})"
    if not limit.is_broken_by(values[worst]):
        unseen = "No worse slice was confirmed, though a small one can go unseen."
        return [verdict(limit.name, [], f"{found}; the limit is {at}. {unseen}")]
    failures = [f"{found}, which is {limit.side} the limit of {at}."]
    if also := [name.lower() for name in others if limit.is_broken_by(values[name])]:
        failures.append(f"Also {limit.side} it: {some(also)}.")
    return [verdict(limit.name, failures, "")]
