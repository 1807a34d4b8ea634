"""Never refit, or refit every eight batches on everything or on the last ten."""

import sys

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

frame = pd.read_parquet(sys.argv[1])
features = [name for name in frame if name.startswith("x")]
batches = dict(list(frame.groupby("batch")))


def fit(start, end):
    rows = frame[frame.batch.between(start, end - 1)]
    model = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), Ridge())
    return model.fit(rows[features], rows.target)


first = fit(0, 10)
for name, window in {"never": None, "all": 100, "window": 10}.items():
    model, errors = first, []
    for batch in range(10, 100):
        if window and batch > 10 and batch % 8 == 2:
            model = fit(batch - window, batch)
        rows = batches[batch]
        errors.append(root_mean_squared_error(rows.target, model.predict(rows[features])))
    print(name, sum(errors) / len(errors), max(errors))
