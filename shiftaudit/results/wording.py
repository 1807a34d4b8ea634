"""Numbers as people read them, the same in gates and in views."""

import math

from shiftaudit.results.scores import Score


def number(value: float | None, like: float | None = None) -> str:
    """About three digits that matter; `like` lends its size so that a column lines up."""
    if value is None:
        return "n/a"
    size = abs(value if like is None else like)
    if size >= 1e9 or 0 < size < 1e-5:
        return f"{value:.3g}"
    magnitude = math.floor(math.log10(size)) if size else 0
    decimals = 3 if -2 <= magnitude <= 0 else max(0, 3 - magnitude - (magnitude < 0))
    return f"{round(value, decimals) + 0.0:,.{decimals}f}"


def signed(value: float | None, like: float | None = None) -> str:
    """A change: `+0.020`, `-0.020`."""
    return ("+" if value and value > 0 else "") + number(value, like)


def distinctly(first: float, second: float) -> tuple[str, str]:
    """Two numbers, with as many digits as it takes to tell them apart."""
    texts = number(first), number(second)
    for digits in range(4, 18):
        if texts[0] != texts[1] or math.isclose(first, second, rel_tol=1e-12):
            break
        texts = f"{first:.{digits}g}", f"{second:.{digits}g}"
    return texts


def interval(score: Score, like: float | None = None) -> str:
    """`0.71 to 0.78`."""
    if score.value is None:
        return ""
    like = score.value if like is None else like
    if score.high is None:
        return "unknown" if score.low is None else f"over {number(score.low, like)}"
    if score.low is None:
        return f"under {number(score.high, like)}"
    return f"{number(score.low, like)} to {number(score.high, like)}"


def score_text(score: Score) -> str:
    """`0.745 (95%: 0.710 to 0.780)`, or why there is no value."""
    if score.value is None:
        return f"undefined ({score.reason})"
    return f"{number(score.value)} (95%: {interval(score)})"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def p_value(p: float) -> str:
    """`p = 0.03`, `p < 0.001`."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
