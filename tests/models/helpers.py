"""Tables with known answers, and the scikit-learn pipeline that the built-in models must equal."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from shiftaudit.models.reading import read_features
from shiftaudit.options.reading import ReadOptions
from shiftaudit.tables.source import open_source


def messy_frame(rows=300, seed=0, numbers=3):
    """Numbers on different scales with gaps, and text with gaps and a rare level."""
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, numbers)) * rng.uniform(0.1, 50, numbers) + 100
    values[rng.random(values.shape) < 0.1] = np.nan
    frame = pd.DataFrame(values.round(1), columns=[f"x{i}" for i in range(numbers)])
    frame["kind"] = rng.choice(["a", "b", "c", None], rows, p=[0.5, 0.3, 0.1, 0.1])
    frame["kind"] = frame.kind.where(frame.kind.notna(), np.nan)  # pandas 2 would keep None.
    frame.loc[0, "kind"] = "rare"
    return frame


def labels_for(frame, classes, seed=0):
    """Numbers if `classes` is 0, else class codes."""
    rng = np.random.default_rng(seed + 100)
    signal = ((frame.x0 - frame.x0.mean()) / frame.x0.std()).fillna(0) + (frame.kind == "b")
    noisy = signal.to_numpy() + rng.normal(size=len(frame))
    return pd.qcut(noisy, classes, labels=False) if classes else noisy


def features_of(frame):
    return read_features(open_source(ReadOptions(frame)).read(), list(frame.columns))


def pipeline(estimator, numbers="passthrough"):
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (one_hot, make_column_selector(dtype_exclude="number")),
    )
    return Pipeline([("columns", columns), ("model", estimator)])


def linear_pipeline(classes):
    exact = LogisticRegression(solver="newton-cg", tol=1e-10, max_iter=1000)
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    return pipeline(exact if classes else Ridge(), numbers)
