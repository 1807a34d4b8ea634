"""What `--model` names, as a model."""

import inspect
import pkgutil
import re
import sys
from os import PathLike
from pathlib import Path
from typing import Any

from shiftaudit.models.base import Model, blaming_model
from shiftaudit.models.estimators import Robust, Trees
from shiftaudit.models.linear import Linear
from shiftaudit.models.own import Own
from shiftaudit.models.robust.recipes import parse_recipe
from shiftaudit.options.modelling import ModelOptions
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import suggestion

BUILT_IN = ("linear", "gbm", "forest")
PICKLES = (".pkl", ".pickle", ".joblib")
#: Types that skops does not list, and that hold only data.
SAFE_TYPES = frozenset({"numpy.dtype", "sklearn.compose._column_transformer.make_column_selector"})


def open_model(options: ModelOptions) -> Model:
    """The model that the options name; `linear` if they name none."""
    given = "linear" if options.model is None else options.model
    return find_model(given, seed=options.seed, trust=options.trust_model)


def find_model(given: object, *, seed: int, trust: bool = False) -> Model:
    if isinstance(given, Model):
        return given
    if not isinstance(given, str | PathLike):
        return _own(getattr(given, "__name__", type(given).__name__), given, seed)
    name = str(given)
    if name in BUILT_IN:
        return Linear() if name == "linear" else Trees(name, seed)
    if re.fullmatch(r"[\w.]+:[\w.]+", name):
        return _own(name, _imported(name), seed)
    if Path(name).suffix or Path(name).is_file():
        return _own(name, load_file(Path(name), trust=trust), seed)
    if recipe := parse_recipe(name):
        return Robust(name, recipe, seed)
    raise InputError(
        f"There is no model {name!r}.{suggestion(name, BUILT_IN)} --model takes linear, gbm, "
        "forest, a robust method, package.module:attribute or a saved estimator."
    )


def load_file(path: Path, *, trust: bool) -> Any:
    if not path.is_file():
        is_dotted = path.suffix.lower() not in (".skops", *PICKLES) and len(path.parts) == 1
        hint = f" For an object in a module, write {path.stem}:{path.suffix[1:]}."
        raise InputError(f"There is no model file {path}.{hint if is_dotted else ''}")
    if path.suffix.lower() == ".skops":
        return _load_skops(path, trust)
    if path.suffix.lower() not in PICKLES:
        raise InputError(
            f"Cannot load {path}: a saved model is .skops, or a pickle ({', '.join(PICKLES)}). "
            "For any other format, load it in a module and give --model package.module:attribute."
        )
    if not trust:
        raise InputError(
            f"{path} is a pickle, and loading one runs whatever code it holds. If you trust its "
            "source, add --trust-model; or save the model with skops.io.dump as .skops."
        )
    import joblib

    _see_working_folder()
    with blaming_model(f"Cannot load {path}"):
        return joblib.load(path)


def _load_skops(path: Path, trust: bool) -> Any:
    import skops.io

    from shiftaudit.models.saved import is_saved_model, load_model

    if is_saved_model(path):
        return load_model(path)
    with blaming_model(f"Cannot load {path}"):
        types = skops.io.get_untrusted_types(file=path)
        unknown = [name for name in types if name not in SAFE_TYPES]
        if unknown and not trust:
            raise InputError(
                f"{path} holds types that are not known to be safe, and loading them can run "
                f"their code: {', '.join(unknown)}. If you trust them, add --trust-model."
            )
        if unknown:
            _see_working_folder()
        return skops.io.load(path, trusted=types)


def _see_working_folder() -> None:
    """As `python -m` does, but last, so that no file there can shadow a library."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def _imported(name: str) -> Any:
    _see_working_folder()
    with blaming_model(f"Cannot import the model {name}"):
        return pkgutil.resolve_name(name)


def _own(name: str, model: Any, seed: int) -> Model:
    if inspect.isclass(model) or _is_factory(model):
        with blaming_model(f"Cannot make the model {name}"):
            model = model()
    if not (hasattr(model, "predict") or callable(model)):
        raise InputError(
            f"The model {name} is a {type(model).__name__}, which cannot predict. Give an "
            "estimator, or a function from a DataFrame to predictions."
        )
    return Own(name, model, seed)


def _is_factory(model: Any) -> bool:
    """A function that needs no argument makes a model; one that needs the rows is a model."""
    if not inspect.isfunction(model):
        return False
    parameters = inspect.signature(model).parameters.values()
    return all(parameter.default is not parameter.empty for parameter in parameters)
