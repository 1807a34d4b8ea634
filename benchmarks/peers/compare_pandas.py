"""Two models' scores per group, and McNemar's test of each, as people write it today."""

import sys

import pandas as pd
from scipy.stats import binomtest
from sklearn import metrics


def read(path):
    return pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)


def compared(rows):
    found = {}
    for model in ("old", "new"):
        for name in ("accuracy", "precision", "recall", "f1"):
            found[f"{model} {name}"] = getattr(metrics, f"{name}_score")(rows.y_true, rows[model])
    before, after = rows.old == rows.y_true, rows.new == rows.y_true
    fixed, broken = int((after & ~before).sum()), int((before & ~after).sum())
    p_value = binomtest(fixed, fixed + broken).pvalue if fixed + broken else 1.0
    return pd.Series(found | {"fixed": fixed, "broken": broken, "p": p_value})


table = read(sys.argv[1])
if len(sys.argv) > 2:
    table = table.merge(read(sys.argv[2]), on="id", validate="one_to_one")
print(compared(table))
print(table.groupby("group")[["y_true", "old", "new"]].apply(compared).sort_values("p"))
