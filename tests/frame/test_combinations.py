import numpy as np
import pytest

from shiftaudit.runtime.combinations import Combinations


@pytest.mark.parametrize("sizes", [(3, 4), (5000, 5000), (2**30, 2**30), (2**30, 2**30, 2**30)])
def test_cells_are_numpys_unique_rows_however_sparse(sizes):
    rng = np.random.default_rng(0)
    keys = [rng.choice(rng.integers(size, size=6), 300) for size in sizes]
    weights = rng.random(300)
    distinct, codes, rows = np.unique(keys, axis=1, return_inverse=True, return_counts=True)

    cells = Combinations(keys)

    assert np.array_equal(cells.keys, distinct)
    assert np.array_equal(cells.codes, codes.ravel())
    assert np.array_equal(cells.rows, rows)
    assert cells.sum(weights) == pytest.approx(np.bincount(codes.ravel(), weights))
