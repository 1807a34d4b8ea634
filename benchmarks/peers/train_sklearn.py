"""The same grid, batches and epochs with MLPClassifier on all cores, chosen by the worst group."""

import sys
from itertools import product

import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler


def fit(x, y, rate, l2):
    options = {"learning_rate_init": rate, "alpha": l2 * 128, "batch_size": 128, "max_iter": 10}
    return MLPClassifier((64,), random_state=0, **options).fit(x, y)


def worst_group(model, rows):
    right = rows.label == model.predict(scaler.transform(rows[features]))
    return right.groupby([rows.site, rows.label]).mean().min()


table = pd.read_parquet(sys.argv[1])
features = table.columns.drop(["site", "label"])
train, rest = train_test_split(table, train_size=0.6, random_state=0)
validation, test = train_test_split(rest, train_size=0.5, random_state=0)
scaler = StandardScaler().fit(train[features])
x, y = scaler.transform(train[features]), train.label.to_numpy()
grid = product([1e-2, 1e-3], [1e-4, 1e-2, 1e-1])
models = Parallel(n_jobs=-1)(delayed(fit)(x, y, *point) for point in grid)
print(worst_group(max(models, key=lambda model: worst_group(model, validation)), test))
