"""Whatever the user's model returns, as class codes and probabilities or as numbers."""

from typing import Any

import numpy as np

from shiftaudit.models.base import ModelError, Output, Target
from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.runtime.phrases import counted, listing
from shiftaudit.tables.categories import spell


def read_answers(answers: Any, proba: Any, classes: Any, target: Target, rows: int) -> Output:
    """`answers` are labels, numbers or probabilities. `classes` name the columns of `proba`."""
    values = np.asarray(answers)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim not in (1, 2) or len(values) != rows:
        raise ModelError(
            f"The model was given {counted(rows, 'row')} and returned the shape {values.shape}. "
            "It must return one prediction for each row."
        )
    if not target.classes:
        if values.ndim == 2:
            raise ModelError("The model returned several numbers a row, where the label has one.")
        return Output(_finite(values))
    coder = _Coder(target)
    pred: Array | None
    if values.ndim == 2:
        named = [name for name in getattr(answers, "columns", ()) if isinstance(name, str)]
        proba, classes, pred = values, named or classes, None
    elif values.dtype.kind == "f" and (_finite(values) % 1).any() and len(target.classes) == 2:
        proba, classes, pred = np.column_stack([1 - values, values]), None, values >= 0.5
    else:
        if classes is not None:
            # First, so that answers which are all of a class that the table lacks still match.
            coder.code(np.asarray(classes))
        pred = coder.code(values)
    spread = None if proba is None else coder.spread(_finite(np.asarray(proba)), classes)
    if pred is None:
        assert spread is not None
        pred = spread.argmax(axis=1)
    return Output(pred.astype(np.int64), spread, tuple(coder.others))


def _finite(values: Array) -> Floats:
    numbers = values.astype(np.float64, copy=False)
    if bad := int((~np.isfinite(numbers)).sum()):
        raise ModelError(f"The model returned {counted(bad, 'missing or infinite value')}.")
    return numbers


class _Coder:
    """Matches a model's labels to the target's classes, by name."""

    def __init__(self, target: Target) -> None:
        self.classes = target.classes
        self.known = {name: code for code, name in enumerate(target.classes)} | {**target.aliases}
        for word, digit in (("false", "0"), ("true", "1")):
            if (word in self.known) != (digit in self.known):
                self.known[word] = self.known[digit] = self.known.get(
                    word, self.known.get(digit, 0)
                )
        self.others: list[str] = []

    def code(self, labels: Array) -> Ints:
        import pandas as pd

        places, distinct = pd.factorize(labels, sort=True)
        if (places < 0).any():
            raise ModelError("The model returned a missing prediction.")
        texts = [str(label).strip() for label in distinct]
        spelt = zip(texts, map(str, spell(texts)), strict=True)
        names = [text if text in self.known else name for text, name in spelt]
        unknown = [name for name in names if name not in self.known]
        if len(unknown) == len(names):
            raise ModelError(
                f"The model predicts {listing(names)}, but the labels are {listing(self.classes)}. "
                "Make it return the labels as the table has them."
            )
        for name in unknown:
            self.known[name] = len(self.classes) + len(self.others)
            self.others.append(name)
        return np.array([self.known[name] for name in names]).take(places)

    def spread(self, proba: Floats, classes: Any) -> Floats:
        """One column for each class of the target. Unnamed columns are taken in its order."""
        if proba.min() < 0 or proba.max() > 1 + 1e-6:
            raise ModelError(
                "The model returned scores outside 0 to 1. Return labels or probabilities."
            )
        codes = np.arange(len(self.classes)) if classes is None else self.code(np.asarray(classes))
        if proba.shape[1:] != codes.shape:
            raise ModelError(
                f"The model returned probabilities of shape {proba.shape} for "
                f"{counted(len(codes), 'class', 'classes')}. Return one column for each class."
            )
        spread = np.zeros((len(self.classes) + len(self.others), len(proba)))
        for column, code in zip(proba.T, codes, strict=True):
            spread[code] += column
        return spread.T
