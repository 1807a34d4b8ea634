"""The gate of `shift`."""

from shiftaudit.gates.common import verdict
from shiftaudit.options.shift import ShiftOptions
from shiftaudit.results.record import Gate
from shiftaudit.results.shift import Shift


def judge(result: Shift, baseline: Shift | None, options: ShiftOptions) -> list[Gate]:
    if not options.fail_on_shift:
        return []
    failures = [f"Shifted: {'; '.join(result.findings)}."] if result.shifted else []
    passing = f"No test is both significant and over an effect of {options.min_effect:g}."
    return [verdict("fail-on-shift", failures, passing)]
