"""Leave one group out, and a random 5-fold split, on every core. Steps it can skip are skipped."""

import sys

import pandas as pd
from sklearn import ensemble, linear_model, metrics
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

path, name = sys.argv[1:]
table = pd.read_parquet(path)
X, y = table.drop(columns=["group", "y_true"]), table.y_true
amounts = y.dtype.kind == "f"

if name == "gbm":
    boosting = (
        ensemble.HistGradientBoostingRegressor
        if amounts
        else ensemble.HistGradientBoostingClassifier
    )
    model = boosting(random_state=0)
else:
    imputer = [SimpleImputer(strategy="median")] if X.isna().any(axis=None) else []
    prepare = make_pipeline(*imputer, StandardScaler())
    if text := list(X.select_dtypes(exclude="number")):
        one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        prepare = make_column_transformer((one_hot, text), remainder=prepare)
    last = linear_model.Ridge() if amounts else linear_model.LogisticRegression(max_iter=1000)
    model = make_pipeline(prepare, last)

score = metrics.root_mean_squared_error if amounts else metrics.accuracy_score
groups = table.group.factorize()[0]
splits = {
    "held out": LeaveOneGroupOut().split(X, groups=groups),
    "random": KFold(5, shuffle=True, random_state=0),
}
for split, cv in splits.items():
    pred = table.assign(pred=cross_val_predict(model, X, y, cv=cv, n_jobs=-1))
    print(split, pred.groupby("group").apply(lambda rows: score(rows.y_true, rows.pred)))
