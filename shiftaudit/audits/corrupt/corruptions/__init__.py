"""The corruptions. To add one, write its module and list it here."""

from collections.abc import Mapping, Sequence

from shiftaudit.audits.corrupt.corruptions import gain, missing, noise, offset, spike, swap
from shiftaudit.audits.corrupt.corruptions.base import Corruption
from shiftaudit.audits.corrupt.corruptions.own import own_corruption
from shiftaudit.audits.corrupt.numbers import require_known
from shiftaudit.runtime.errors import InputError

BUILT_IN = {
    corruption.name: corruption
    for corruption in (
        missing.MISSING,
        noise.NOISE,
        spike.SPIKE,
        offset.OFFSET,
        gain.GAIN,
        swap.SWAP,
    )
}


def find_corruptions(given: Sequence[object]) -> dict[str, Corruption]:
    """From names, functions, and mappings of a name to a function."""
    found: dict[str, Corruption] = {}
    for item in given:
        if isinstance(item, str):
            for name in map(str.strip, item.split(",")):
                require_known(name, BUILT_IN, "--corruption")
                found[name] = BUILT_IN[name]
            continue
        functions = (
            item
            if isinstance(item, Mapping)
            else {getattr(item, "__name__", type(item).__name__): item}
        )
        for name, function in functions.items():
            if not callable(function):
                raise InputError(f"--corruption takes a name or a function, not {function!r}.")
            if name in found or name in BUILT_IN:
                raise InputError(
                    f"Two corruptions are named {name!r}. "
                    "Name yours as in corruption={'stuck': function}."
                )
            found[str(name)] = own_corruption(str(name), function)
    return found
