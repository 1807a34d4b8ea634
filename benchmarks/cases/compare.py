"""Comparing models: in columns, joined from files and in a long table."""

from functools import partial

from benchmarks.cases.groups import MIXING, predictions, weighted_and_clustered
from benchmarks.harness import Case, Dataset, Peer


class NewModel(Dataset):
    """A table as --with names it."""

    def path(self, scale):
        return f"new={super().path(scale)}"


def two_models(rows, **shape):
    """The new model differs from the old on about a tenth of the rows."""
    import numpy as np

    rng = np.random.default_rng(2)
    frame = predictions(rows, **shape).rename(columns={"y_pred": "old", "y_score": "p_old"})
    if "p_old" not in frame:
        return frame.assign(
            new=np.where(rng.random(rows) < 0.1, rng.permutation(frame.old), frame.old)
        )
    score = np.clip(frame.p_old + rng.normal(scale=0.1, size=rows), 0, 1)
    return frame.assign(new=(score >= 0.5).astype(int), p_new=score)


def amounts(rows):
    frame = two_models(rows)
    return frame.assign(y_true=frame.y_true + 0.5, old=frame.p_old, new=frame.p_new)


def with_ids(rows):
    frame = two_models(rows)
    return frame.assign(id="case-" + frame.index.astype(str))


def old_file(rows):
    return with_ids(rows)[["id", "group", "y_true", "old"]]


def new_file(rows):
    return with_ids(rows)[["id", "new"]].sample(frac=1, random_state=0)


def long_table(rows):
    wide = with_ids(rows // 2)
    return wide.melt(["id", "group", "y_true"], ["old", "new"], "model", "y_pred")


def wide(rows, extension="parquet"):
    return Dataset(f"two-models.{extension}", rows, two_models)


def huge(extension):
    return Dataset(f"two-models.{extension}", 100 * MILLION, two_models, copies=100)


def shaped(name, **shape):
    return Dataset(f"two-models-{name}.parquet", 1_000_000, partial(two_models, **shape))


def script(*arguments):
    return [Peer("pandas + scikit-learn + SciPy", "compare_pandas.py", 2, arguments)]


MILLION = 1_000_000
PAIR = {"by": "group", "pred": ["old", "new"]}
SCORES = {"by": "group", "score": ["p_old", "p_new"], "metric": "auc"}
NEW_FILE = Dataset("new-model.parquet", MILLION, new_file)
MIX = partial(weighted_and_clustered, make=two_models)
MIXED = Dataset("two-models-mixed.parquet", MILLION, MIX)
MIXED_10M = Dataset("two-models-mixed-10k.parquet", 10 * MILLION, partial(MIX, size=1000))

CASES = [
    Case("10k rows", "compare", [wide(10_000)], PAIR, script(), "small"),
    Case("1M rows", "compare", [wide(MILLION)], PAIR, script()),
    Case("10M rows", "compare", [wide(10 * MILLION)], PAIR, script(), "large"),
    Case("100M rows", "compare", [huge("parquet")], PAIR, size="large"),
    Case("100M rows, CSV", "compare", [huge("csv")], PAIR, size="large"),
    Case("1M rows, CSV", "compare", [wide(MILLION, "csv")], PAIR, script()),
    Case(
        "1M rows, joined on text IDs",
        "compare",
        [Dataset("old-model.parquet", MILLION, old_file)],
        {"by": "group", "pred": "old", "id": "id", "with_": NewModel(**vars(NEW_FILE))},
        script(NEW_FILE),
    ),
    Case(
        "1M rows, long table",
        "compare",
        [Dataset("long.two-models.parquet", MILLION, long_table)],
        {"by": "group", "model_column": "model", "id": "id"},
    ),
    Case("1M rows, AUC", "compare", [wide(MILLION)], SCORES),
    Case("10M rows, AUC", "compare", [wide(10 * MILLION)], SCORES, size="large"),
    Case(
        "10M rows, AUC, weights, 10,000 clusters",
        "compare",
        [MIXED_10M],
        SCORES | MIXING,
        size="large",
    ),
    Case("1M rows, 100,000 groups", "compare", [shaped("g100k", groups=100_000)], PAIR),
    Case(
        "1M rows, 1,000 classes", "compare", [shaped("c1k", classes=1000)], PAIR | {"metric": "f1"}
    ),
    Case(
        "1M rows, weights, 100,000 clusters",
        "compare",
        [MIXED],
        PAIR | MIXING,
    ),
    Case(
        "1M rows, regression", "compare", [Dataset("two-amounts.parquet", MILLION, amounts)], PAIR
    ),
]
