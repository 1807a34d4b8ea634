"""Scores beside their earlier selves: how far each has dropped, and whether noise explains it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from shiftaudit.gates.common import Judged, exceeds, some
from shiftaudit.results.scores import SIGNIFICANCE, Identity, Scale, identity, key_text
from shiftaudit.results.wording import distinctly, number, p_value


@dataclass(frozen=True, kw_only=True)
class Changes:
    """Neither side is empty, and each has its worst first."""

    now: Sequence[Judged]
    earlier: Sequence[Judged]
    metric: str
    scale: Scale
    beyond_noise: bool
    #: Replace the unpaired tests, for results that were measured on the same rows.
    paired: Mapping[Identity, float] = field(default_factory=dict)
    noun: str = "group"

    def remark_on_new(self, baseline: str) -> str:
        new = [now.key for now, same in zip(self.now, self._same, strict=True) if same is None]
        return f" New, and held to the worst of {baseline}: {some(new, key_text)}." if new else ""

    def of_worst(self, allowed: float) -> tuple[bool, str]:
        """Whether any is too far under the earlier worst, and a sentence on it."""
        return self._judge([self.earlier[0]] * len(self.now), allowed, by_worst=True)

    def of_each(self, allowed: float) -> tuple[bool, str]:
        """The same with each held to its own earlier score."""
        return self._judge(self._before, allowed, by_worst=False)

    def real_drops(self, allowed: float) -> str:
        """Names those that dropped further than this, by more than noise."""
        pairs = list(zip(self.now, self._before, strict=True))
        fallen = [
            (now, was)
            for index, (now, was) in enumerate(pairs)
            if exceeds(now.badness, was.badness + allowed) and self._p_values[index] <= SIGNIFICANCE
        ]
        fallen.sort(key=lambda pair: pair[1].badness - pair[0].badness)
        return some(fallen, lambda pair: self._went(*pair))

    def _went(self, now: Judged, before: Judged) -> str:
        is_now, was = distinctly(now.value, before.value)
        return f"{key_text(now.key)} went from {self.metric} {was} to {is_now}"

    @cached_property
    def _same(self) -> list[Judged | None]:
        by_key = {identity(each.key): each for each in self.earlier}
        return [by_key.get(identity(each.key)) for each in self.now]

    @property
    def _before(self) -> list[Judged]:
        """One that is new is held to the earlier worst."""
        return [same or self.earlier[0] for same in self._same]

    @cached_property
    def _p_values(self) -> list[float]:
        """One-sided, and corrected for their number."""
        paired = [self.paired.get(identity(each.key)) for each in self.now]
        if None not in paired:
            return [p for p in paired if p is not None]
        unpaired = _unpaired(self.now, self._before, self.scale)
        return [other if p is None else p for p, other in zip(paired, unpaired, strict=True)]

    def _judge(self, held_to: Sequence[Judged], allowed: float, by_worst: bool) -> tuple[bool, str]:
        drops = [now.badness - was.badness for now, was in zip(self.now, held_to, strict=True)]
        ordered = sorted(range(len(drops)), key=drops.__getitem__, reverse=True)
        over = [i for i in ordered if exceeds(self.now[i].badness, held_to[i].badness + allowed)]
        failing = [i for i in over if not self.beyond_noise or self._p_values[i] <= SIGNIFICANCE]
        shown = (failing or ordered)[0]
        now, before = self.now[shown], held_to[shown]
        if not by_worst or before.key == now.key:
            subject = self._went(now, before)
        else:
            is_now, was = distinctly(now.value, before.value)
            subject = (
                f"The worst {self.metric} went from {was} ({key_text(before.key)}) "
                f"to {is_now} ({key_text(now.key)})"
            )
        if not exceeds(now.badness, before.badness):
            return False, f"{subject}: no worse." if by_worst else f"No {self.noun} is any worse."
        size, limit = distinctly(drops[shown], allowed)
        text = f"{subject}: worse by {size}, and {limit} is allowed."
        if over:
            p = self._p_values[shown]
            is_real = p <= SIGNIFICANCE
            noise = "That is more than sampling noise" if is_real else "Noise could explain it"
            excused = "" if failing else ", so --beyond-noise lets it pass"
            text += f" {noise} ({p_value(p)}){excused}."
        if others := some(
            failing[1:], lambda i: f"{key_text(self.now[i].key)} by {number(drops[i])}"
        ):
            text += f" Also worse: {others}."
        return bool(failing), text


def _unpaired(now: Sequence[Judged], before: Sequence[Judged], scale: Scale) -> list[float]:
    import numpy as np

    from shiftaudit.stats.differences import one_sided_p_values
    from shiftaudit.stats.multiplicity import holm

    sides = now, before
    drops = np.array([new.badness - old.badness for new, old in zip(now, before, strict=True)])
    margins = np.array([[each.margin(scale, side is now) for each in side] for side in sides])
    dfs = np.array([[each.score.df or math.inf for each in side] for side in sides])
    adjusted: list[float] = holm(one_sided_p_values(drops, margins, dfs)).tolist()
    return adjusted
