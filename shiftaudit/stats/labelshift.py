"""New class shares from unlabelled rows, if only the shares changed (Lipton et al. 2018).

Rows are sorted into cells by the model's output. The current share of each cell is then a mix of
the classes' reference shares in it, which gives the mix. The model need not be calibrated.
"""

from dataclasses import dataclass

import numpy as np

from shiftaudit.runtime.arrays import Floats, Ints
from shiftaudit.stats.twosample import Difference, chi_square_tail

MOST_VARIATIONS = 12


@dataclass(frozen=True, slots=True, eq=False)
class Cells:
    """How the rows of both sides fall into the cells of one partition."""

    #: Cells x classes: the share of the reference rows that each holds.
    joint: Floats
    current: Floats
    reference_rows: int
    current_rows: int

    @classmethod
    def count(cls, reference: Ints, labels: Ints, current: Ints, classes: int) -> "Cells":
        cells = int(max(reference.max(), current.max())) + 1
        joint = np.bincount(reference * classes + labels, minlength=cells * classes)
        joint, counts = joint.reshape(cells, classes), np.bincount(current, minlength=cells)
        used = joint.any(axis=1) | (counts > 0)
        return cls(
            joint[used] / len(labels), counts[used] / len(current), len(labels), len(current)
        )

    def variance(self, ratios: Floats) -> Floats:
        """Of each cell's gap between the mix and the current share."""
        rows = self.reference_rows + self.current_rows
        pooled = (
            self.joint @ ratios * self.reference_rows + self.current * self.current_rows
        ) / rows
        # Half a row keeps an empty cell from being taken as known exactly.
        return np.asarray(
            (np.maximum(pooled, self.current) + 0.5 / self.current_rows) / self.current_rows
            + (self.joint @ ratios**2 + 0.5 / self.reference_rows) / self.reference_rows
        )

    def misfit(self, ratios: Floats, covariance: Floats | None = None) -> Difference:
        """Whether the mix explains the current cells; the effect is total variation.

        Give the ratios' `covariance` unless they were fitted on these very cells.
        """
        gaps = self.joint @ ratios - self.current
        noise = np.diag(self.variance(ratios))
        if covariance is None:
            freedom = len(gaps) - int(np.count_nonzero(ratios))
        else:
            noise, freedom = noise + self.joint @ covariance @ self.joint.T, len(gaps) - 1
        statistic = float(gaps @ np.linalg.solve(noise, gaps))
        return Difference(
            float(np.abs(gaps).sum() / 2), chi_square_tail(statistic, max(1, freedom))
        )


@dataclass(frozen=True, slots=True, eq=False)
class ClassMix:
    reference_shares: Floats
    #: Each class's new share over its old one, and the covariance of these estimates.
    ratios: Floats
    covariance: Floats

    @property
    def shares(self) -> Floats:
        return self.reference_shares * self.ratios

    @property
    def share_errors(self) -> Floats:
        return np.asarray(self.reference_shares * np.sqrt(np.diag(self.covariance)))

    @classmethod
    def fit(cls, cells: Cells) -> "ClassMix":
        """Weighted least squares, with no share under 0."""
        shares = cells.joint.sum(axis=0)
        seen = shares > 0
        ratios = seen.astype(float)
        for _ in range(2):
            root = np.sqrt(cells.variance(ratios))
            design = cells.joint / root[:, None]
            # A faint pull towards no change turns a blind model into a huge error, not a crash.
            pull = np.where(seen, shares**2 * 1e-2, 1)
            information = design.T @ design + np.diag(pull)
            ratios = _non_negative(information, design.T @ (cells.current / root) + pull * seen)
            ratios = ratios / (shares @ ratios) if ratios.any() else seen.astype(float)
        covariance = np.linalg.inv(information) * np.outer(seen, seen)
        # The shares add up to 1, so no error lies along their sum.
        along = np.eye(len(shares)) - np.outer(ratios, shares)
        return cls(shares, ratios, along @ covariance @ along.T)

    def variations(self, random: np.random.Generator) -> Floats:
        """Sets of ratios whose squared distances from these add up to the covariance."""
        variances, axes = np.linalg.eigh(self.covariance)
        steps = (axes * np.sqrt(variances.clip(0))).T[1:]
        if len(steps) > MOST_VARIATIONS:
            signs = random.choice([-1, 1], size=(MOST_VARIATIONS, len(steps)))
            steps = signs @ steps / np.sqrt(MOST_VARIATIONS)
        # Each step goes the way that takes the shares least far below 0.
        ahead, back = self.ratios + steps, self.ratios - steps
        better = ahead.clip(max=0).sum(axis=1) >= back.clip(max=0).sum(axis=1)
        return np.asarray(np.where(better[:, None], ahead, back).clip(0))

    def corrected(self, probabilities: Floats) -> Floats:
        """Rows x classes, rescaled to the new shares (Saerens et al. 2002)."""
        # A class that seems gone must not make a row that is sure of it undefined.
        scaled = probabilities * np.maximum(self.ratios, 1e-6)
        return np.asarray(scaled / scaled.sum(axis=1, keepdims=True))


def _non_negative(information: Floats, target: Floats) -> Floats:
    free = np.ones(len(target), dtype=bool)
    while True:
        found = np.zeros(len(target))
        found[free] = np.linalg.solve(information[np.ix_(free, free)], target[free])
        if (found >= 0).all():
            return found
        free &= found >= 0
