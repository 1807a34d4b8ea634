"""Mean distance to five neighbours, with a threshold from held-out reference rows."""

import sys

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

reference, current = map(pd.read_parquet, sys.argv[1:3])
known, held = reference[::2], reference[1::2]
scaler = StandardScaler().fit(known)
index = NearestNeighbors(n_neighbors=5).fit(scaler.transform(known))
usual, scores = (index.kneighbors(scaler.transform(t))[0].mean(axis=1) for t in (held, current))
print((scores > np.quantile(usual, 0.95)).mean())
