"""The default model: median imputation, scaling and one-hot, then ridge or logistic regression."""

from dataclasses import dataclass

from shiftaudit.models.base import Model, ModelError, Output, Target
from shiftaudit.models.features import Features
from shiftaudit.models.log_loss import linear_scores, probabilities
from shiftaudit.models.preprocessing import Preprocessor
from shiftaudit.models.solvers import logistic, ridge
from shiftaudit.runtime.arrays import Floats, Ints


@dataclass(frozen=True, slots=True, eq=False)
class FittedLinear:
    preprocessor: Preprocessor
    #: (Columns of the preprocessor's matrix + 1) x outputs; the last row is the intercepts.
    coefficients: Floats
    #: The classes seen in training, out of `classes`; None for regression.
    seen: Ints | None
    classes: int

    def predict(self, features: Features) -> Output:
        scores = linear_scores(self.preprocessor.transform(features), self.coefficients)
        if self.seen is None:
            return Output(scores[0])
        return Output.of_classes(probabilities(scores).T, self.seen, self.classes)


class Linear(Model):
    name = "linear"

    def fit(self, features: Features, target: Target) -> FittedLinear:
        weights = target.weights_or_ones
        if not weights.any():
            raise ModelError("No training row has any weight.")
        preprocessor = Preprocessor.fit(features)
        matrix = preprocessor.transform(features)
        if not target.classes:
            return FittedLinear(preprocessor, ridge(matrix, target.values, weights), None, 0)
        seen = target.seen_classes()
        coefficients = logistic(matrix, target.codes_among(seen), weights)
        return FittedLinear(preprocessor, coefficients, seen, len(target.classes))
