"""Short ways to make a file and read it."""

from pathlib import Path

import numpy as np
import pytest

from shiftaudit.options.groups import GroupsOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.source import open_source


def saved(content, name="t.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def opened(data, **options):
    return open_source(GroupsOptions(data, **options))


def read(content, **options):
    return opened(saved(content), **options).read()


def column(*cells, **options):
    """A table with these cells in its column `x`."""
    return read("n;x\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells)), **options)


def values(table, name):
    found = table.categories(name)
    return [found.values[code] for code in found.codes]


def contents(table):
    return {name: values(table, name) for name in table.names}


def streamed(source, name, how="numbers"):
    return np.concatenate([getattr(part(), how)(name) for part in source.parts([name])])


def refusal(action, *arguments, **options):
    with pytest.raises(InputError) as caught:
        action(*arguments, **options)
    return str(caught.value)
