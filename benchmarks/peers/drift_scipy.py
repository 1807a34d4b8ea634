"""A KS test of every column in every batch against the first ten batches."""

import sys

import pandas as pd
from scipy.stats import ks_2samp

path = sys.argv[1]
frame = pd.read_csv(path) if path.endswith(".csv") else pd.read_parquet(path)
columns = [name for name in frame if name != "batch"]
reference = {name: frame[name][frame.batch < 10].to_numpy() for name in columns}
alarms = [
    batch
    for batch, rows in frame[frame.batch >= 10].groupby("batch")
    if min([ks_2samp(reference[name], rows[name].to_numpy()).pvalue for name in columns])
    < 0.05 / (100 * len(columns))
]
print(alarms[:1])
