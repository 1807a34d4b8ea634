"""Five metrics overall and per group, without intervals, as people write it today."""

import sys

import pandas as pd
from sklearn import metrics


def scores(rows):
    return pd.Series(
        {
            "accuracy": metrics.accuracy_score(rows.y_true, rows.y_pred),
            "precision": metrics.precision_score(rows.y_true, rows.y_pred),
            "recall": metrics.recall_score(rows.y_true, rows.y_pred),
            "f1": metrics.f1_score(rows.y_true, rows.y_pred),
            "auc": metrics.roc_auc_score(rows.y_true, rows.y_score),
        }
    )


path = sys.argv[1]
table = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
print(scores(table))
print(table.groupby("group")[["y_true", "y_pred", "y_score"]].apply(scores).sort_values("accuracy"))
