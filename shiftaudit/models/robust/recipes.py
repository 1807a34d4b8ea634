"""Names such as `coral+swad` or `jtt+gbm`: a method, its weight averaging and what it trains."""

from dataclasses import dataclass

from shiftaudit.models.robust.methods import METHODS
from shiftaudit.models.robust.trainer import Keep, Method
from shiftaudit.runtime.errors import InputError
from shiftaudit.runtime.phrases import listing, suggestion

AVERAGING: dict[str, Keep] = {"swa": "swa", "swad": "swad"}
NETWORKS = ("mlp", "linear")
METHOD_NAMES = (*METHODS, *AVERAGING)


@dataclass(frozen=True, slots=True)
class Recipe:
    name: str
    method: type[Method]
    keep: Keep = "best"
    #: `mlp`, `linear`, or the name of another model to wrap.
    model: str = "mlp"

    @property
    def wraps(self) -> str | None:
        return None if self.model in NETWORKS else self.model

    @property
    def needs_groups(self) -> bool:
        return self.method.needs is not None

    def obstacle(self, *, regression: bool = False) -> str | None:
        """Why this cannot be trained, if it cannot."""
        method = self.method
        if regression and not method.for_regression:
            return f"{method.name} is defined only for classes. For regression try cvar."
        if self.wraps and not (method.wraps and self.keep not in AVERAGING):
            able = listing(name for name, known in METHODS.items() if known.wraps)
            return (
                f"{self.name} works on a network's weights, so it cannot train {self.model!r}. "
                f"Use {' or '.join(NETWORKS)} with it; only {able} wrap another model."
            )
        if method.needs_hidden_layer and self.model == "linear":
            return f"{method.name} aligns a hidden layer, which a linear model lacks. Use mlp."
        return None


def parse_recipe(text: str, model: str = "mlp") -> Recipe | None:
    """None if no part of `text` names a method. `model` is trained unless `text` names another."""
    parts = [part.strip() for part in text.lower().replace("_", "-").split("+")]
    methods = [METHODS[part] for part in parts if part in METHODS]
    averaging = [AVERAGING[part] for part in parts if part in AVERAGING]
    models = [part for part in parts if part not in METHOD_NAMES]
    if not (methods or averaging):
        return None
    if max(len(methods), len(averaging), len(models)) > 1 or "" in models:
        raise InputError(
            f"{text!r} should be one method, then at most one of swa and swad, then at most one "
            "model, as in coral+swad or jtt+gbm."
        )
    if models and (meant := suggestion(models[0], METHOD_NAMES)):
        raise InputError(f"{models[0]!r} in {text!r} is neither a method nor a model.{meant}")
    return Recipe(
        "+".join(parts),
        methods[0] if methods else Method,
        averaging[0] if averaging else "best",
        models[0] if models else model,
    )


def require_recipe(text: str, model: str = "mlp") -> Recipe:
    recipe = parse_recipe(text, model)
    if recipe is None:
        raise InputError(
            f"There is no method {text!r}.{suggestion(text, METHOD_NAMES)} "
            f"The methods are {listing(METHOD_NAMES, limit=len(METHOD_NAMES))}."
        )
    return recipe
