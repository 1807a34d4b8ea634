"""Refuses, before any model is fitted, the gates that could not judge the result."""

from collections.abc import Mapping
from typing import Any

from shiftaudit.api.baselines import compare_settings, load_baseline
from shiftaudit.api.command import Audit
from shiftaudit.api.settings import settings_of
from shiftaudit.gates.drops import drop_limits, require_same_groupings, require_same_metric
from shiftaudit.gates.limits import find_limit
from shiftaudit.options.gating import DropOptions, LimitOptions
from shiftaudit.results.scores import Scale


def vet_gates(
    audit: Audit[Any, Any],
    options: LimitOptions,
    metric: str,
    scale: Scale,
    inferred: Mapping[str, Any],
) -> None:
    find_limit(options, metric, scale)
    baseline, _ = load_baseline(options, audit.name, audit.result)
    if baseline is None or not isinstance(options, DropOptions):
        return
    drop_limits(options, metric, scale)
    settings = settings_of(options, inferred)
    compare_settings(settings, baseline)
    require_same_metric(metric, scale, baseline.settings.get("metric", [metric])[0], scale)
    require_same_groupings(*map(_groupings, (settings, baseline.settings)))


def _groupings(settings: Mapping[str, Any]) -> list[list[str]]:
    return [text.split(",") for text in settings.get("target") or settings.get("by", ())]
