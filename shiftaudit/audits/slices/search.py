"""Finds rules that may mark where the model does worst. Nothing found here is yet believed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import floor, log10
from typing import Literal

import numpy as np

from shiftaudit.audits.slices.clauses import ABOVE, BELOW, Clause, Rule, meeting
from shiftaudit.audits.slices.losses import Losses
from shiftaudit.audits.slices.menu import Menu
from shiftaudit.runtime.arrays import Bools, Floats, Ints
from shiftaudit.runtime.parallel import Workers

MOST_RULES = 20
#: Where rows equal to the threshold fall, for each operator of `ABOVE` and of `BELOW`.
_SIDES: tuple[Literal["right", "left"], ...] = ("right", "left")
#: A rounder threshold may give up this share of the evidence, kept within these limits. The upper
#: one bounds a 95% interval for a change point.
_ROUNDING_SHARE, _ROUNDING_LIMITS = 0.02, (2.0, 7.35)
#: No threshold is rounded towards a value larger than this, such as infinity.
_ORDINARY = 1e30


def search(menu: Menu, losses: Losses, depth: int, width: int, workers: Workers) -> Iterator[Rule]:
    """The best rule, then the best for what it leaves unexplained, while one is worth its cost."""
    losses = losses.tamed()
    for _ in range(MOST_RULES):
        rule = _best_rule(menu, losses, depth, width, workers) if losses.values.any() else None
        if not rule:
            return
        rule = _polished(rule, losses, menu.least)
        yield rule
        losses = losses.given(meeting(rule, menu.rows))


def beam_width(rows: int, features: int) -> int:
    """Few rows give weak hints, so more of them are followed; and there they cost the least."""
    return int(np.clip(10_000_000 / (rows * features), 4, 24))


def _best_rule(menu: Menu, losses: Losses, depth: int, width: int, workers: Workers) -> Rule:
    """A beam search. A rule's worth is its evidence less the cost of its clauses."""
    beam: list[Rule] = [frozenset()]
    best, best_worth = beam[0], 0.0
    for _ in range(depth):
        worth: dict[Rule, float] = {}
        for found in workers.stream(partial(_narrowed, menu, losses, width), beam):
            worth |= found
        beam = sorted(worth, key=lambda rule: -worth[rule])[:width]
        if beam and worth[beam[0]] > best_worth:
            best, best_worth = beam[0], worth[beam[0]]
    return best


def _narrowed(menu: Menu, losses: Losses, most: int, rule: Rule) -> dict[Rule, float]:
    rows, paid = np.flatnonzero(meeting(rule, menu.rows)), sum(sorted(c.cost for c in rule))
    return {rule.union(more): worth - paid for worth, more in menu.best(losses, rows, most)}


def _polished(rule: Rule, losses: Losses, least: float) -> Rule:
    """Drop the clauses that are not worth their cost, and move thresholds off the bins' edges."""
    clauses = sorted(rule, key=lambda clause: (clause.feature.name, clause.operator, clause.value))
    for _ in range(min(len(clauses), 2)):
        for clause in clauses.copy():
            clauses.remove(clause)
            others = meeting(clauses, len(losses.values))
            if clause.operator in ABOVE + BELOW:
                clause = _moved(clause, losses, others, least)
            without, within = (
                losses.evidence(*losses.totals(rows)) for rows in (others, others & clause.met())
            )
            if not clauses or within - without > clause.cost / 2:
                clauses.append(clause)
    return frozenset(clauses)


def _moved(clause: Clause, losses: Losses, among: Bools, least: float) -> Clause:
    """The roundest threshold that does about as well on these rows as the best one."""
    rows = np.flatnonzero(among & ~clause.feature.missing)
    values, above = clause.feature.values[rows], clause.operator in ABOVE
    order = np.argsort(values)
    rows, values = rows[order], values[order]

    def kept(of_rows: Floats) -> Floats:
        running = np.append(0, np.cumsum(of_rows))
        return running[-1] - running if above else running

    # Entry k is for a threshold with k rows under it.
    mass = kept(np.ones(len(rows)) if losses.mass is None else losses.mass[rows])
    total = kept(losses.weighted[rows])

    def evidence(under: Ints | np.intp) -> Floats:
        return np.where(mass[under] >= least, losses.evidence(total[under], mass[under]), -np.inf)

    gaps, ordinary = np.flatnonzero(values[1:] != values[:-1]) + 1, values[abs(values) < _ORDINARY]
    if not (len(gaps) and len(ordinary)):
        return clause
    # Evidence is dear and never above the squared excess, which so rules most places out.
    ceiling = (np.maximum(losses.excess(total, mass), 0) ** 2 * (mass >= least))[gaps]
    gaps = gaps[ceiling >= evidence(gaps[ceiling.argmax()])]
    best = gaps[evidence(gaps).argmax()]
    first, last = ordinary[[0, -1]].tolist()
    low, high = values[best - 1 : best + 1].clip(first, last).tolist()
    enough = evidence(best) - np.clip(_ROUNDING_SHARE * evidence(best), *_ROUNDING_LIMITS)
    coarsest = -floor(log10(max(abs(low), abs(high), last - first) or 1)) - 1
    for digits in range(coarsest, coarsest + 18):
        choices = [
            (float(evidence(values.searchsorted(values.dtype.type(at), side))), operator, at)
            for at in (round(low, digits), round(high, digits), round((low + high) / 2, digits))
            for side, operator in zip(_SIDES, ABOVE if above else BELOW, strict=True)
        ]
        found, operator, at = max(choices, key=lambda choice: choice[0])
        if found >= enough:
            return replace(clause, operator=operator, value=at)
    return replace(clause, operator=">" if above else "<=", value=float(values[best - 1]))
