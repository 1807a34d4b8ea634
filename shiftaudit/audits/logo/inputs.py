"""The features that a target's folds are fitted on."""

from collections.abc import Mapping
from dataclasses import replace

from shiftaudit.audits.logo.folding import Folding
from shiftaudit.models.base import Model
from shiftaudit.models.choosing import choose_features
from shiftaudit.models.features import Feature, Features
from shiftaudit.models.own import Own
from shiftaudit.models.reading import read_features
from shiftaudit.options.logo import LogoOptions
from shiftaudit.tables.source import Source
from shiftaudit.tables.table import Table


def features_for(
    source: Source,
    table: Table,
    folding: Folding,
    roles: Mapping[str, str],
    model: Model,
    options: LogoOptions,
) -> tuple[Features, Mapping[str, str]]:
    """The features, and why each other column is none.

    An ordered target is a feature. An unordered one would only ever be a level never seen.
    """
    unordered = [column for column in folding.grouping.columns if column not in folding.ordered]
    chosen = choose_features(
        source,
        table,
        options,
        dict.fromkeys(unordered, "when held out, as it has no order") | dict(roles),
        needed=None if options.features or options.exclude else model.columns,
        keep=folding.ordered,
    )
    features = read_features(table, chosen.names)
    # The user's own pipeline expects the column as the table has it.
    if not isinstance(model, Own):
        steps = {axis.column: axis.places for axis in folding.axes if axis.unit == "step"}
        columns = (
            Feature(c.name, "number", steps[c.name]) if c.name in steps else c for c in features
        )
        features = replace(features, columns=tuple(columns))
    return features, chosen.left_out
