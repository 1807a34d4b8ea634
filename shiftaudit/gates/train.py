"""The gate of `train`: a limit on the chosen method's worst test group."""

from shiftaudit.gates.limits import limit_gates
from shiftaudit.options.train import TrainOptions
from shiftaudit.results.record import Gate
from shiftaudit.results.train import Training


def judge(result: Training, baseline: Training | None, options: TrainOptions) -> list[Gate]:
    return limit_gates(result.chosen_test, options)
