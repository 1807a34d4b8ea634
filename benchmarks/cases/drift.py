"""Watching a stream: against a loop of KS tests, and in awkward shapes."""

from functools import partial

from benchmarks.harness import Case, Dataset, Peer


def stream(rows, columns=20, batches=100):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    batch = np.arange(rows) * batches // rows
    values = {f"x{index}": rng.normal(25, 2, rows) for index in range(columns)}
    values["x0"] += 0.03 * np.maximum(batch * 100 / batches - 59, 0)
    return pd.DataFrame({"batch": batch, **values})


def labelled(rows, groups=20):
    import numpy as np

    rng = np.random.default_rng(1)
    frame = stream(rows)
    target = frame.x0 - frame.x1 + rng.normal(size=rows)
    return frame.assign(site=rng.integers(groups, size=rows).astype(str), target=target)


def shaped(name, rows=1_000_000, extension="parquet", **shape):
    return [Dataset(f"stream-{name}.{extension}", rows, partial(stream, **shape))]


def ks_loop(target):
    return [Peer("SciPy KS loop", "drift_scipy.py", target)]


BATCH = {"batch": "batch"}
MODEL = BATCH | {"model": "linear", "by": "site"}
MANY_GROUPS = Dataset("stream-groups.parquet", 1_000_000, partial(labelled, groups=100_000))

CASES = [
    Case("20k rows", "drift", shaped("plain", 20_000), BATCH, ks_loop(2), "small"),
    Case("1M rows x 20 columns", "drift", shaped("plain"), BATCH, ks_loop(5)),
    Case("10M rows x 20 columns", "drift", shaped("plain", 10_000_000), BATCH, size="large"),
    Case("1M rows, CSV", "drift", shaped("plain", extension="csv"), BATCH, ks_loop(2)),
    Case("1M rows, all monitors", "drift", shaped("plain"), BATCH | {"all_monitors": True}),
    Case("1M rows, HTML", "drift", shaped("plain"), BATCH | {"output": "report.html"}),
    Case(
        "1M rows, 5,000 batches",
        "drift",
        shaped("short", batches=5000),
        BATCH | {"reference_batches": 100},
    ),
    Case("20k rows, 1,000 columns", "drift", shaped("wide", 20_000, columns=1000), BATCH),
    Case(
        "1M rows, model", "drift", [Dataset("stream-labelled.parquet", 1_000_000, labelled)], MODEL
    ),
    Case("1M rows, 100,000 groups", "drift", [MANY_GROUPS], MODEL | {"exclude": "site"}),
]
