"""The one error that users can fix, and the wording that its messages share."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the remedy; the exit code is 2."""


def listing(items: Iterable[object], limit: int = 8) -> str:
    """Quote the first few items, and count the rest."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest


def suggestion(wanted: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known name, or nothing if none is near."""
    from difflib import get_close_matches

    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(wanted.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `2,000 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
