"""A shortcut for the built-in linear model, whose cost would else grow as features squared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shiftaudit.models.features import Feature, Features
from shiftaudit.models.linear import FittedLinear
from shiftaudit.models.log_loss import linear_scores
from shiftaudit.runtime.arrays import Floats

#: No table has a column of this name.
_REST = "\0rest"


@dataclass(frozen=True, slots=True, eq=False)
class LinearScores:
    fitted: FittedLinear
    features: Features
    #: Outputs x rows, before any damage.
    clean: Floats

    @classmethod
    def of(cls, fitted: FittedLinear, features: Features) -> Self:
        matrix = fitted.preprocessor.transform(features)
        return cls(fitted, features, linear_scores(matrix, fitted.coefficients))

    def reduced_to(self, names: Sequence[str]) -> tuple[FittedLinear, Features]:
        """The same model on these features, and on one more that adds up all the others."""
        whole, outputs, wanted = self.fitted.preprocessor, len(self.clean), set(names)
        kept = np.flatnonzero([source in wanted for source in whole.sources])
        if not 0 < len(kept) < len(whole.sources) - outputs:
            return self.fitted, self.features
        numeric = kept[kept < len(whole.mean)]
        own = replace(
            whole,
            sources=tuple(whole.sources[place] for place in kept),
            median=whole.median[numeric],
            mean=whole.mean[numeric],
            factor=whole.factor[numeric],
        )
        features, slopes = self.features.select(names), self.fitted.coefficients[kept]
        rest = self.clean.T - own.transform(features) @ slopes
        zeros = np.zeros(outputs)
        with_rest = replace(
            own,
            sources=(_REST,) * outputs + own.sources,
            median=np.append(zeros, own.median),
            mean=np.append(zeros, own.mean),
            factor=np.append(zeros + 1, own.factor),
        )
        coefficients = np.vstack([np.eye(outputs), slopes, zeros])
        return (
            replace(self.fitted, preprocessor=with_rest, coefficients=coefficients),
            Features((Feature(_REST, "list", rest, stored="list"), *features)),
        )
