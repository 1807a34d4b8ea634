"""The file that `--save-model` writes: a skops archive of JSON text and arrays, and no code.

A change that an earlier release would misread needs a new `FORMAT`. Old files must still open.
"""

import json
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from shiftaudit.models.preprocessing import OneHot, Preprocessor
from shiftaudit.models.robust.boosted import LEAF, BoostedTrees
from shiftaudit.models.robust.losses import Squared, cross_entropy
from shiftaudit.models.robust.network import Network, Shape
from shiftaudit.models.trained import TrainedModel
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.files import write_atomically
from shiftaudit.version import __version__

FORMAT = 1
_FORMAT_KEY = "shiftaudit_format"
_SCALING = ("median", "mean", "factor")
_TREES = ("baseline", "roots", "columns", "values", "children")


class _Description(msgspec.Struct, kw_only=True):
    written_by: str
    method: str
    settings: dict[str, int | float]
    label: str
    classes: tuple[str | int | float | bool, ...]
    merged_positive: tuple[str, ...] = ()
    threshold: float | None
    features: dict[str, str]
    sources: tuple[str, ...]
    #: Each category's levels, and whether missing is one more.
    levels: dict[str, tuple[tuple[str, ...], bool]]
    kind: Literal["network", "trees"]
    hidden: int
    #: For regression: the centre and the scale of the outputs.
    units: tuple[float, float] | None


def save_model(model: TrainedModel, path: str | Path) -> None:
    import skops.io

    preprocessor, predictor, loss = model.preprocessor, model.predictor, model.predictor.loss
    arrays = {name: getattr(preprocessor, name) for name in _SCALING}
    if isinstance(predictor, Network):
        arrays["parameters"] = predictor.parameters.flat
    else:
        arrays |= {name: getattr(predictor, name) for name in _TREES}
    description = _Description(
        written_by=__version__,
        method=model.method,
        settings=dict(model.settings),
        label=model.label,
        classes=model.classes,
        merged_positive=model.merged_positive,
        threshold=model.threshold,
        features=dict(model.features),
        sources=preprocessor.sources,
        levels={name: (hot.levels, hot.has_missing) for name, hot in preprocessor.one_hots.items()},
        kind="network" if isinstance(predictor, Network) else "trees",
        hidden=predictor.shape.hidden if isinstance(predictor, Network) else 0,
        units=(loss.centre, loss.scale) if isinstance(loss, Squared) else None,
    )
    content = {_FORMAT_KEY: FORMAT, "description": msgspec.json.encode(description).decode()}
    write_atomically(path, skops.io.dumps(content | arrays, compression=zipfile.ZIP_DEFLATED))


def is_saved_model(path: str | PathLike[str]) -> bool:
    return _format_of(path) is not None


def load_model(path: str | PathLike[str]) -> TrainedModel:
    """Open a model that `train` saved. The file holds only data, so it needs no trust.

    `load_model("model.skops").predict(frame)` gives a label or a number for each raw row.
    """
    if not Path(path).is_file():
        raise InputError(f"There is no model file {path}.")
    found = _format_of(path)
    if found is None:
        raise InputError(f"{path} is not a model that `shiftaudit train --save-model` wrote.")
    if found > FORMAT:
        raise InputError(
            f"{path} is in model format {found}, and shiftaudit {__version__} reads formats up to "
            f"{FORMAT}. Upgrade shiftaudit to load it."
        )
    import skops.io

    try:
        return _rebuilt(skops.io.load(path, trusted=[]))
    except Exception as error:
        raise InputError(f"{path} is damaged or was altered ({error}). Save it again.") from error


def _format_of(path: str | PathLike[str]) -> int | None:
    """Read from the archive's index alone, so that nothing in it is built."""
    try:
        with zipfile.ZipFile(path) as archive:
            return int(json.loads(archive.read("schema.json"))["content"][_FORMAT_KEY]["content"])
    except Exception:
        return None


def _rebuilt(content: dict[str, Any]) -> TrainedModel:
    about = msgspec.json.decode(content["description"], type=_Description)
    one_hots = {name: OneHot(*levels) for name, levels in about.levels.items()}
    median, mean, factor = (content[name] for name in _SCALING)
    loss = Squared(*about.units) if about.units else cross_entropy(len(about.classes))
    predictor: Network | BoostedTrees
    if about.kind == "network":
        shape = Shape(len(about.sources), about.hidden, loss.width)
        predictor = Network(shape, loss, content["parameters"].reshape(shape.size))
    else:
        predictor = BoostedTrees(loss, *(content[name] for name in _TREES))
        branches = np.flatnonzero(predictor.columns != LEAF)
        if (predictor.children[branches] <= branches[:, None]).any():
            raise ValueError("a tree leads back into itself")
    return TrainedModel(
        method=about.method,
        settings=about.settings,
        label=about.label,
        classes=about.classes,
        merged_positive=about.merged_positive,
        threshold=about.threshold,
        features=about.features,
        preprocessor=Preprocessor(about.sources, one_hots, median, mean, factor, True),
        predictor=predictor,
    )
