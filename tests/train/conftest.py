import numpy as np
import pytest

from shiftaudit.models.robust.losses import cross_entropy, squared_error
from shiftaudit.models.robust.problem import Problem, Rows


@pytest.fixture
def random_problem():
    """Makes a small float64 problem. No classes means regression."""

    def make(classes=2, hidden=5, groups=3, rows=48, batch_size=24):
        rng = np.random.default_rng(0)
        y = np.arange(rows) % classes if classes else rng.normal(50, 7, rows)
        codes = rng.permutation(np.arange(rows) % groups)
        training = Rows(
            x=rng.normal(size=(rows, 4)) + codes[:, None] / 2,
            y=y,
            weights=np.ones(rows),
            groups=codes,
            domains=codes,
        )
        loss = cross_entropy(classes) if classes else squared_error(y)
        return Problem(
            training=training, validation=None, loss=loss, hidden=hidden, batch_size=batch_size
        )

    return make
