"""Labels and a model's outputs as arrays, ready to be scored."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

import numpy as np

from shiftaudit.runtime.arrays import Array, Floats, Ints
from shiftaudit.tables.task import Task

#: The multiclass code of a missing prediction that counts as wrong.
NO_PREDICTION = -1


@dataclass(frozen=True, slots=True, kw_only=True)
class Predictions:
    """Nothing in it is missing. Classes are the task's integer codes."""

    task: Task
    truth: Array
    pred: Array | None = None
    #: The positive class's score; for a multiclass task, one column for each class.
    score: Floats | None = None
    lower: Floats | None = None
    upper: Floats | None = None
    value: Floats | None = None
    weight: Floats | None = None
    cluster: Ints | None = None
    #: Which of the `runs` repeats of the evaluation each row belongs to.
    run: Ints | None = None
    runs: int = 1

    def __len__(self) -> int:
        return len(self.truth)

    def need(self, name: Literal["pred", "score", "lower", "upper", "value"]) -> Array:
        """A column that choosing the metrics has already found to be there."""
        column: Array | None = getattr(self, name)
        if column is None:
            raise AssertionError(f"a metric was chosen without its {name}")
        return column

    def take(self, rows: Array | slice) -> Self:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: dict[str, Any] = {
            n: x[rows] for n, x in columns.items() if isinstance(x, np.ndarray)
        }
        return replace(self, **taken)
