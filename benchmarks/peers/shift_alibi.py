"""alibi-detect's classifier test, with scikit-learn's fastest boosted trees."""

import sys

import pandas as pd
from alibi_detect.cd import ClassifierDrift
from sklearn.ensemble import HistGradientBoostingClassifier

reference, current = (pd.read_parquet(path).to_numpy() for path in sys.argv[1:3])
detector = ClassifierDrift(reference, HistGradientBoostingClassifier(), backend="sklearn")
found = detector.predict(current)["data"]
print(found["is_drift"], found["p_val"])
