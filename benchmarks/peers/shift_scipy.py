"""A KS test on each column, with a Bonferroni correction."""

import sys

import pandas as pd
from scipy.stats import ks_2samp

reference, current = map(pd.read_parquet, sys.argv[1:3])
for column in reference:
    test = ks_2samp(reference[column], current[column])
    print(column, test.statistic, test.pvalue < 0.05 / reference.shape[1])
