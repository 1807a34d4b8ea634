"""Group reweighting: every group is drawn equally often."""

from shiftaudit.models.robust.problem import Problem
from shiftaudit.models.robust.trainer import Method
from shiftaudit.runtime.arrays import Floats


class Reweight(Method):
    name = "reweight"
    needs = "groups"
    for_worst_group = True

    @classmethod
    def row_weights(cls, problem: Problem) -> Floats:
        return problem.training.balanced_weights()
