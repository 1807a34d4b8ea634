"""A model from `train`, with all that it takes to serve it on raw rows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from shiftaudit.models.base import ModelError, Target
from shiftaudit.models.features import Features
from shiftaudit.models.preprocessing import Preprocessor
from shiftaudit.models.reading import read_features
from shiftaudit.models.robust.boosted import BoostedTrees
from shiftaudit.models.robust.network import Network
from shiftaudit.options.reading import ReadOptions
from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.extraction import at_or_above
from shiftaudit.tables.source import open_source

#: In standard deviations. Keeps a wild value within float32, which would otherwise overflow.
FURTHEST = 1e15
BLOCK_CELLS = 2**21


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainedModel:
    """Takes a DataFrame, an Arrow table or a path with the feature columns; others are ignored."""

    method: str
    settings: Mapping[str, float]
    label: str
    #: As the label column held them; none for regression. Of two, the positive one is last.
    classes: tuple[str | float | bool, ...]
    #: The labels that `--positive` named, if that merged several labels into one class.
    merged_positive: tuple[str, ...] = ()
    #: A probability at or above this is a positive prediction.
    threshold: float | None
    #: The kind of column that each feature was read from.
    features: Mapping[str, str]
    preprocessor: Preprocessor = field(repr=False)
    predictor: Network | BoostedTrees = field(repr=False)

    @property
    def feature_names_in_(self) -> Array:
        return np.array(list(self.features), dtype=object)

    @property
    def classes_(self) -> Array:
        """The order of `predict_proba`'s columns."""
        if not self.classes:
            raise AttributeError("A regression model has no classes.")
        return np.array(self.classes, dtype=object if isinstance(self.classes[0], str) else None)

    def coded_for(self, target: Target) -> Target:
        """A merged class is named after the labels in it, which differ from table to table."""
        if not self.merged_positive:
            return target
        if target.classes[1:] != (str(self.classes[1]),):
            flags = " ".join(f"--positive {label}" for label in self.merged_positive)
            raise ModelError(f"The model was trained with {flags}. Give the same here.")
        return replace(target, aliases={**target.aliases, str(self.classes[0]): 0})

    def predict(self, rows: object) -> Array:
        """A label, or a number, for each row."""
        predictions = self._predictions(rows)
        if not self.classes:
            return predictions
        codes: Array = predictions.argmax(axis=1)
        if self.threshold is not None:
            codes = at_or_above(predictions[:, 1], self.threshold).astype(int)
        return self.classes_.take(codes)

    def predict_proba(self, rows: object) -> Floats:
        """Rows × classes."""
        if not self.classes:
            raise InputError(f"This model predicts {self.label!r} as a number. Use predict.")
        return self._predictions(rows)

    def _predictions(self, rows: object) -> Floats:
        source = open_source(ReadOptions(), [rows])
        names = {source.resolve(name, "The model's features"): name for name in self.features}
        stored = {found: self.features[name] for found, name in names.items()}
        read = read_features(source.read(list(names)), list(names), stored)
        features = Features(tuple(replace(column, name=names[column.name]) for column in read))
        widths = Counter(self.preprocessor.sources)
        for column in features:
            if column.kind == "list" and column.values.shape[1] != widths[column.name]:
                raise InputError(
                    f"{source.name}: the lists in {column.name!r} have {column.values.shape[1]} "
                    f"values, and the model was trained on {widths[column.name]}."
                )
        return self.predictor.predict(
            network_inputs(self.preprocessor, features, np.arange(features.rows))
        )


def network_inputs(preprocessor: Preprocessor, features: Features, rows: Ints) -> Floats:
    """Row-major, since training gathers whole rows. Built in blocks, to hold no second copy."""
    matrix = np.empty((len(rows), len(preprocessor.sources)), np.float32)
    step = max(1, BLOCK_CELLS // max(1, matrix.shape[1]))
    for start in range(0, len(rows), step):
        with np.errstate(over="ignore"):
            block = preprocessor.transform(features.take(rows[start : start + step]), np.float32)
        matrix[start : start + step] = block
    return matrix.clip(-FURTHEST, FURTHEST, out=matrix)
