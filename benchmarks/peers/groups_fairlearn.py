"""Five metrics overall and per group with fairlearn's MetricFrame, without intervals."""

import sys

import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn import metrics

table = pd.read_parquet(sys.argv[1])
of_classes = {
    "accuracy": metrics.accuracy_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
}
for chosen, output in ((of_classes, table.y_pred), ({"auc": metrics.roc_auc_score}, table.y_score)):
    frame = MetricFrame(
        metrics=chosen, y_true=table.y_true, y_pred=output, sensitive_features=table["group"]
    )
    print(frame.overall, frame.by_group, frame.group_min())
