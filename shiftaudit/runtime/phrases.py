"""The phrases that messages share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def first_few(
    items: Sequence[Item], limit: int, joint: str = ", ", text: Callable[[Item], str] = str
) -> str:
    """`a, b and 2 more`, or with semicolons `a; b; and 2 more`."""
    rest = f"{joint.removeprefix(',')}and {len(items) - limit:,} more" if len(items) > limit else ""
    return joint.join(map(text, items[:limit])) + rest


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quote the first few items, and count the rest."""
    return first_few(list(items), limit, text=repr)


def suggestion(wanted: str, known: Iterable[str], *, or_list: bool = False) -> str:
    """A sentence that names the nearest known name. If none is near, nothing `or_list` of them."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    if nearest := get_close_matches(wanted.casefold(), by_folded, n=1):
        return f" Did you mean {by_folded[nearest[0]]!r}?"
    return f" It has {listing(by_folded.values(), limit=12)}." if or_list else ""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
