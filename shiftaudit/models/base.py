"""The one interface that every model stands behind."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from shiftaudit.models.features import Features
from shiftaudit.runtime.arrays import Array, Bools, Floats, Ints
from shiftaudit.runtime.errors import InputError
from shiftaudit.tables.task import Family


class ModelError(InputError):
    """A model could not be fitted, or could not predict."""


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """What a model learns: codes into `classes`, or numbers if there are no classes."""

    values: Array
    classes: tuple[str, ...] = ()
    weights: Floats | None = None
    #: Group or domain codes, for the robust methods.
    groups: Ints | None = None
    #: For models that hold rows apart while they fit.
    clusters: Ints | None = None
    #: The code of each label that is not a class's own name, as when several count as positive.
    aliases: Mapping[str, int] = field(default_factory=dict)
    #: False saves their memory, and the second call that the user's model would need.
    wants_proba: bool = True

    @property
    def weights_or_ones(self) -> Floats:
        return np.ones(len(self.values)) if self.weights is None else self.weights

    def take(self, rows: Ints | Bools | slice) -> "Target":
        return replace(
            self,
            values=self.values[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
            clusters=None if self.clusters is None else self.clusters[rows],
        )

    def seen_classes(self) -> Ints:
        """The codes that a classifier can learn here, of which it needs two."""
        seen = np.flatnonzero(np.bincount(self.values, self.weights))
        if len(seen) < 2:
            held = f"only the class {self.classes[seen[0]]!r}" if len(seen) else "no class"
            raise ModelError(f"The training rows hold {held}, and a classifier needs two.")
        return seen

    def codes_among(self, seen: Ints) -> Ints:
        """Codes that count from 0 and skip none. A row of any other class has no weight."""
        return np.searchsorted(seen, self.values).clip(max=len(seen) - 1)


@dataclass(frozen=True, slots=True, eq=False)
class Output:
    """What a model says of each row: a class code or a number, and probabilities if it has any."""

    pred: Array
    #: Rows x classes, with 0 for a class that the model never saw.
    proba: Floats | None = None
    #: Classes that the model knows and the target lacks. Their codes follow the target's.
    other_classes: tuple[str, ...] = ()

    def take(self, rows: Ints) -> "Output":
        proba = None if self.proba is None else self.proba[rows]
        return Output(self.pred[rows], proba, self.other_classes)

    @classmethod
    def of_classes(cls, proba: Floats, seen: Ints, count: int) -> "Output":
        """From the probabilities of the `seen` classes, out of `count`."""
        pred = seen.take(likeliest(proba))
        if len(seen) == count:
            return cls(pred, proba)
        everything = np.zeros((len(proba), count))
        everything[:, seen] = proba
        return cls(pred, everything)


def likeliest(proba: Floats) -> Ints:
    """Each row's most probable class. Of two, `argmax` takes ten times as long."""
    if proba.shape[1] == 2:
        return (proba[:, 1] > proba[:, 0]).astype(np.intp)
    return np.asarray(proba.argmax(axis=1))


class Fitted(Protocol):
    def predict(self, features: Features) -> Output: ...


class Model:
    """A recipe. Fitting never changes it, so folds can share one, also across processes."""

    #: As the user would name it.
    name: str
    #: Whether `fit` works. A plain function cannot be refitted.
    trainable: bool = True
    #: Whether `as_given` works: the user's model came fitted.
    ready: bool = False
    #: The features that a fitted model asks for by name.
    columns: tuple[str, ...] | None = None
    #: What the user's model says that it predicts, if it says.
    family: Family | None = None
    #: Whether `fit` needs the target's `groups`.
    needs_groups: bool = False
    #: What to pass to `Workers.map` as `processes`.
    holds_gil: bool = False

    def fit(self, features: Features, target: Target) -> Fitted:
        raise NotImplementedError

    def check_groups(self, by: Sequence[str]) -> None:
        if self.needs_groups and not by:
            raise InputError(f"The model {self.name} trains on groups. Name them with --by.")

    def as_given(self, target: Target) -> Fitted:
        """The model as the user fitted it. `target` only says how to code its answers."""
        raise ModelError(f"The model {self.name} is not fitted yet.")


@contextmanager
def blaming_model(
    action: str, sparing: tuple[type[Exception], ...] = (InputError,)
) -> Iterator[None]:
    """Whatever goes wrong in code that is not ours is the model's failure, not a bug here."""
    try:
        yield
    except sparing:
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise ModelError(f"{action}: {kind}{cause}") from error


def one_score(score: Floats) -> Floats:
    """The positive class's score, or with more classes the top one."""
    if score.ndim == 1:
        return score
    return score[:, 1] if score.shape[1] == 2 else np.asarray(score.max(axis=1))
