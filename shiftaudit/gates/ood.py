"""The gate of `ood`."""

from shiftaudit.gates.limits import limit_gates
from shiftaudit.options.ood import OodOptions
from shiftaudit.results.ood import Strangeness
from shiftaudit.results.record import Gate


def judge(result: Strangeness, baseline: Strangeness | None, options: OodOptions) -> list[Gate]:
    return limit_gates(result.flagged, options)
