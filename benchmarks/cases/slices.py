"""Searching for slices: against sliceline at the same depth, and in awkward shapes."""

from benchmarks.harness import Case, Dataset, Environment, Peer

SLICELINE = Environment("sliceline", ("sliceline", "pandas", "pyarrow"))
WITH_NUMBA = Environment("sliceline-numba", ("sliceline[optimized]", "pandas", "pyarrow"))


def peers(depth):
    return [
        Peer("sliceline", "slices_sliceline.py", 2, [depth], SLICELINE),
        Peer("sliceline with Numba", "slices_sliceline.py", 2, [depth], WITH_NUMBA),
    ]


def one_slice(rows):
    import pandas as pd

    from benchmarks.accuracy.slices import planted

    return pd.DataFrame(planted(0, "category and threshold", rows)[0])


def wide(rows):
    import numpy as np
    import pandas as pd

    noise = np.random.default_rng(1).normal(size=(rows, 988)).astype(np.float32)
    return one_slice(rows).join(pd.DataFrame(noise).add_prefix("n"))


def many_levels(rows):
    import numpy as np

    levels = np.random.default_rng(1).integers(rows // 10, size=rows)
    return one_slice(rows).assign(shop=np.char.add("shop-", levels.astype(str)))


def graded(rows):
    """An error that grows smoothly with several columns, so the search finds rule after rule."""
    import numpy as np

    frame, rng = one_slice(rows), np.random.default_rng(1)
    truth, spread = rng.normal(size=rows), 0.2 + frame.x0 * frame.x1 + frame.age / 90
    return frame.assign(y_true=truth, y_pred=truth + spread * rng.normal(size=rows))


def weighted_and_clustered(rows):
    import numpy as np

    rng = np.random.default_rng(1)
    return one_slice(rows).assign(w=rng.random(rows), patient=rng.integers(rows // 10, size=rows))


def table(rows, extension="parquet"):
    return Dataset(f"one-slice.{extension}", rows, one_slice)


MILLION = 1_000_000

CASES = [
    Case("20k rows", "slices", [table(20_000)], {}, peers(3), "small"),
    # At depth 3 on these rows, sliceline asks for over 80 GB.
    Case("1M rows", "slices", [table(MILLION)]),
    Case("1M rows, depth 2", "slices", [table(MILLION)], {"depth": 2}, peers(2)),
    Case("10M rows", "slices", [table(10 * MILLION)], size="large"),
    Case("1M rows, CSV", "slices", [table(MILLION, "csv")]),
    Case("20k rows, 1,000 features", "slices", [Dataset("wide-slice.parquet", 20_000, wide)]),
    Case("1M rows, 100,000 levels", "slices", [Dataset("levels.parquet", MILLION, many_levels)]),
    Case("1M rows, regression, 20 rules", "slices", [Dataset("graded.parquet", MILLION, graded)]),
    Case(
        "1M rows, weights, 100,000 clusters",
        "slices",
        [Dataset("mixed-slice.parquet", MILLION, weighted_and_clustered)],
        {"weight": "w", "cluster": "patient"},
    ),
]
