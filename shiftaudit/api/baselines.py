"""Opening the report that a run is held to, and making sure that the two can be compared."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from shiftaudit.api.report import Report
from shiftaudit.gates.common import BASELINE_REMEDY
from shiftaudit.options.base import Options
from shiftaudit.options.gating import BaselineOptions
from shiftaudit.options.kinds import several
from shiftaudit.options.scoring import RankOptions
from shiftaudit.results.record import Record
from shiftaudit.results.storage import load_record
from shiftaudit.runtime.errors import InputError

Own = TypeVar("Own", bound=Options)

#: Settings under which the same metric's name stands for another quantity.
_DEFINING = ("task", "positive", "bin_edges")
#: Settings that may change for good reason, but can move the scores by themselves.
_MOVING = ("label", "value", "weight", "where", "threshold", "missing_pred", "repeat_column")


def load_baseline(
    options: Options, command: str, result: type
) -> tuple[Record[Any] | None, list[str]]:
    """The baseline if there is one, and notes for the report."""
    if not isinstance(options, BaselineOptions):
        return None, []
    given = options.baseline
    if given is None:
        options.refuse(
            ["max_drop", "max_group_drop", "beyond_noise", "baseline_optional"],
            "compares with an earlier report: add --baseline FILE.",
        )
        return None, []

    def result_type(found: str) -> type:
        if found != command:
            raise InputError(f"The baseline is a report of `{found}`, not of `{command}`.")
        return result

    if not isinstance(given, str | os.PathLike) or os.path.lexists(given):
        stored = given.record if isinstance(given, Report) else given
        return load_record(stored, "The baseline", result_type), []
    how = (
        f"To make it, run this audit on the accepted model with -o {given} and no --baseline; "
        "for the audits in a config, run `shiftaudit check --update-baselines`."
    )
    if not options.baseline_optional:
        raise InputError(
            f"The baseline {given} does not exist. {how} "
            "To let a first run go on without one, add --baseline-optional."
        )
    return None, [f"There is no baseline at {given} yet, so no drop was checked. {how}"]


def with_baseline_bins(options: Own, baseline: Record[Any] | None) -> Own:
    """Quantiles move with the data, so the same `--bins` means the baseline's edges."""
    if baseline is None or not isinstance(options, RankOptions):
        return options
    edges = baseline.settings.get("bin_edges")
    now, before = (
        {str(each).replace(" ", "").casefold() for each in several(bins)}
        for bins in (options.bins, baseline.settings.get("bins", ()))
    )
    return options.replace(bins=edges) if now == before and isinstance(edges, dict) else options


def compare_settings(settings: Mapping[str, Any], baseline: Record[Any]) -> list[str]:
    """Refuse a baseline that measured something else, and note the lesser differences."""

    def difference(name: str) -> str:
        flag = "--" + name.replace("_edges", "s").replace("_", "-")
        before, now = (
            f"{flag} {_typed(each[name])}" if name in each else f"no {flag}"
            for each in (baseline.settings, settings)
        )
        return f"The baseline was made with {before}, and this run with {now}."

    for name in _DEFINING:
        now, before = settings.get(name), baseline.settings.get(name)
        if name == "positive":
            from shiftaudit.tables.classes import loosely

            now, before = ({loosely(str(x)) for x in several(each or ())} for each in (now, before))
        if name == "bin_edges" and isinstance(now, dict) and isinstance(before, dict):
            now, before = ({c.casefold(): e for c, e in each.items()} for each in (now, before))
        if now != before and (name == "bin_edges" or (now and before)):
            raise InputError(f"{difference(name)} {BASELINE_REMEDY}")
    return [
        f"{difference(name)} That alone can move the scores."
        for name in _MOVING
        if _typed(settings.get(name)).casefold() != _typed(baseline.settings.get(name)).casefold()
    ]


def _typed(setting: object) -> str:
    if isinstance(setting, Mapping):
        return " ".join(f"{name}={_typed(value)}" for name, value in setting.items())
    return ",".join(f"{x:.12g}" if isinstance(x, float) else str(x) for x in several(setting))
