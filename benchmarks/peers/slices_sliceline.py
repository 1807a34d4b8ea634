"""The ten worst slices of a given depth, with numbers cut at their quintiles."""

import sys

import pandas as pd
from sliceline import Slicefinder

table, depth = pd.read_parquet(sys.argv[1]), int(sys.argv[2])
errors = (table.pop("y_true") != table.pop("y_pred")).astype(float)
codes = table.apply(
    lambda column: (
        pd.qcut(column, 5, labels=False).fillna(-1).astype(int)
        if pd.api.types.is_numeric_dtype(column)
        else pd.Series(pd.factorize(column)[0])
    )
)
# A high alpha favours the error rate over the size, as a small slice needs.
finder = Slicefinder(alpha=0.95, k=10, max_l=depth, min_sup=0.01, verbose=False).fit(codes, errors)
print(pd.DataFrame(finder.top_slices_, columns=table.columns))
