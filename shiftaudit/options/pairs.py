"""Options of the commands that hold a current table against a reference."""

from collections.abc import Mapping
from typing import Any, Self

from shiftaudit.options.kinds import Text, Texts, Things
from shiftaudit.options.modelling import MODEL, ModelOptions
from shiftaudit.options.scoring import ScoreOptions
from shiftaudit.runtime.errors import InputError

SIDES = "Reference and current"
_SPLITTING = {"split", "reference_value", "current_value"}


class PairOptions(ModelOptions, ScoreOptions):
    data: Things = Things(
        "The reference table, such as the data that the model was tested on.",
        metavar="REFERENCE",
        positional=True,
        file="input",
    )
    current: Things = Things(
        "The table to hold against it. With --split or --reference, give only one table.",
        metavar="CURRENT",
        positional=True,
        file="input",
    )
    reference: Things = Things(
        "The reference table by name, which makes the other table the current one.",
        metavar="TABLE",
        panel=SIDES,
        file="input",
    )
    split: Text = Text(
        "Take both sides from one table, by this column.", metavar="COLUMN", panel=SIDES
    )
    reference_value: Texts = Texts(
        "The value of --split that marks the reference; repeatable. Of two values, the default "
        "is the one named like train, the lower number or date, or the first in the table.",
        metavar="VALUE",
        panel=SIDES,
    )
    current_value: Texts = Texts(
        "The value of --split that marks the current rows; repeatable. Default: all the others.",
        metavar="VALUE",
        panel=SIDES,
    )
    embedding: Text = Text(
        "Column that holds each row's embedding, as a list of numbers.",
        metavar="COLUMN",
        panel=MODEL,
    )

    def __init__(self, *positional: Any, **given: Any) -> None:
        """From here on `data` is the reference, however it was named."""
        super().__init__(*positional, **given)
        if self.reference:
            self.data, self.current, self.reference = self.reference, self.current or self.data, ()
        if self.split and self.current:
            raise InputError(
                "--split divides one table, and two were given. Leave one of them out."
            )
        if (self.reference_value or self.current_value) and not self.split:
            raise InputError("--reference-value and --current-value need a --split column.")

    @classmethod
    def layered(cls, defaults: Mapping[str, Any], given: Mapping[str, Any]) -> Self:
        """Sides named in one way replace those that the config names in another."""
        if {"data", "current", "reference"} <= given.keys():
            raise InputError("--reference takes the place of the first table. Give only one more.")
        replaced = _SPLITTING.copy() if given.keys() & {"current", "reference"} else set()
        if "split" in given or {"data", "current"} <= given.keys():
            replaced |= {"reference", "current"}
        if "data" in given and "reference" in {**defaults, **given}:
            replaced.add("current")
        kept = {name: value for name, value in defaults.items() if name not in replaced}
        return super().layered(kept, given)
