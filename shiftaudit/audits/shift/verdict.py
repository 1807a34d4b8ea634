"""From tests to verdicts that share one false-alarm rate."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftaudit.results.shift import Test
from shiftaudit.stats.multiplicity import holm
from shiftaudit.stats.twosample import Difference


@dataclass(frozen=True, slots=True)
class Standard:
    """The families of tests share `alpha` equally, and Holm's method applies within each."""

    alpha: float
    min_effect: float
    families: int

    def judge(self, family: Sequence[Difference]) -> list[Test]:
        adjusted = holm(np.array([found.p_value for found in family])) * self.families
        return [
            Test(
                statistic=max(found.effect, 0.0),
                p_value=found.p_value,
                p_adjusted=min(p, 1.0),
                shifted=p <= self.alpha and found.effect > self.min_effect,
            )
            for found, p in zip(family, adjusted.tolist(), strict=True)
        ]


def cautious(on_all_rows: Difference, on_independent_rows: Difference) -> Difference:
    """Copies and clusters make chance look significant, so the larger p-value stands."""
    return Difference(on_all_rows.effect, max(on_all_rows.p_value, on_independent_rows.p_value))
