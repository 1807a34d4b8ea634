"""Evidently's data drift report, at its defaults."""

import sys

import pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset

reference, current = map(pd.read_parquet, sys.argv[1:3])
report = Report([DataDriftPreset()]).run(current_data=current, reference_data=reference)
print(report.dict()["metrics"][0]["value"])
